//! Matrices, which are stored by rows and multiply row vectors.

use super::node::Node;
use crate::shader::{Graph, Numbers};

#[derive(Clone, Copy)]
struct Matrix<'g> {
    g: &'g Graph,
    numbers: Numbers<'g>,
    side: usize,
}

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let matrix = |name| Matrix { g: node.g, numbers: node.get(name), side: node.get(name).parts().len().isqrt() };
    let is_matrix = node.source.result.starts_with("matrix");
    let product = match node.kind() {
        "multiply" if is_matrix => matrix("in1").times(matrix("in2")),
        "divide" if is_matrix => matrix("in1").times(matrix("in2").inverse()),
        "invertmatrix" => matrix("in").inverse(),
        "transpose" => matrix("in").each(matrix("in").side, |it, row, column| it.at(column, row)),
        "determinant" => return Some(matrix("in").determinant()),
        "transformmatrix" => {
            let (point, by) = (node.get("in").with(1.0), matrix("mat"));
            return Some(node.g.numbers((0..by.side).map(|column| by.under(point, column).float())));
        }
        "creatematrix" => {
            let side = node.width()?.isqrt();
            let rows = ["in1", "in2", "in3", "in4"].into_iter().zip([0.0, 0.0, 0.0, 1.0]).take(side);
            return rows.map(|(name, last)| node.get(name).with(last).fitted(side)).reduce(Numbers::with);
        }
        _ => return None,
    };
    Some(product.numbers)
}

impl<'g> Matrix<'g> {
    fn at(self, row: usize, column: usize) -> Numbers<'g> {
        self.numbers.at(row * self.side + column)
    }

    fn each(self, side: usize, entry: impl Fn(Self, usize, usize) -> Numbers<'g>) -> Self {
        let numbers = self.g.numbers((0..side * side).map(|index| entry(self, index / side, index % side).float()));
        Matrix { numbers, side, ..self }
    }

    /// One number of the product of a row vector and this.
    fn under(self, vector: Numbers<'g>, column: usize) -> Numbers<'g> {
        (0..self.side).fold(self.g.of(0.0), |sum, row| sum + vector.at(row) * self.at(row, column))
    }

    fn times(self, other: Self) -> Self {
        let row_of = |row| self.g.numbers((0..self.side).map(|column| self.at(row, column).float()));
        self.each(self.side, |_, row, column| other.under(row_of(row), column))
    }

    fn cofactor(self, row: usize, column: usize) -> Numbers<'g> {
        let past = |index: usize, gap: usize| index + usize::from(index >= gap);
        let minor = self.each(self.side - 1, |it, down, across| it.at(past(down, row), past(across, column)));
        minor.determinant() * if (row + column).is_multiple_of(2) { 1.0 } else { -1.0 }
    }

    fn determinant(self) -> Numbers<'g> {
        let terms = (0..self.side).map(|column| self.at(0, column) * self.cofactor(0, column));
        terms.reduce(|sum, term| sum + term).unwrap_or(self.g.of(1.0))
    }

    fn inverse(self) -> Self {
        self.each(self.side, |it, row, column| it.cofactor(column, row) / it.determinant())
    }
}
