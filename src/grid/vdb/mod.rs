//! OpenVDB files, in versions 222 (of 2013) to 225 of the format: the list of grids, and the transform of each.

mod compression;
mod input;
mod tree;
mod values;

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, DAffine3, DMat4, DVec3};

use super::model::Grid;
use input::{Input, Result};
use values::ValueType;

const MAGIC: &[u8] = b" BDV\0\0\0\0";
const UUID_LENGTH: usize = 36;
/// What follows it in a name tells apart grids that share the name.
const SUFFIX_MARK: char = '\x1e';
const MOST_GRIDS: u32 = 1 << 16;

/// An entry of the list of grids.
struct Entry<'a> {
    unique_name: String,
    tree_type: String,
    /// The grid whose tree an instance shows.
    parent: String,
    /// All that follows the entry.
    body: Input<'a>,
    /// Kept once it is read, for its instances.
    grid: Option<Grid>,
}

impl Entry<'_> {
    fn name(&self) -> &str {
        self.unique_name.split(SUFFIX_MARK).next().unwrap_or_default()
    }

    /// Also returns what follows the grid.
    fn read_own_tree(&self) -> Result<(Grid, Input<'_>)> {
        let mut input = self.body;
        let value_type = ValueType::of_tree(&self.tree_type).ok_or_else(|| {
            let what = format!("its type is `{}`", self.tree_type.escape_debug());
            input.unsupported(what, "convert it to a grid of floats or of 3-vectors")
        })?;
        let (compression, to_object) = read_preamble(&mut input)?;
        Ok((Grid::new(tree::read(&mut input, value_type, compression)?, to_object), input))
    }
}

/// The wanted grids, in the file's order. Of several with one name, it gives the first.
pub fn read_vdb(bytes: &[u8], wanted: &dyn Fn(&str) -> bool) -> Result<Vec<(String, Grid)>> {
    let mut entries = read_entries(Input::new(bytes))?;
    let numbers: HashMap<_, _> = entries.iter().map(|entry| entry.unique_name.clone()).zip(0..).collect();
    let (mut grids, mut seen) = (Vec::new(), HashSet::new());
    for number in 0..entries.len() {
        let name = entries[number].name().to_owned();
        if wanted(&name) && seen.insert(name.clone()) {
            let grid = read_grid(&mut entries, &numbers, number).map_err(|error| error.in_grid(&name))?;
            grids.push((name, grid));
        }
    }
    Ok(grids)
}

fn read_grid(entries: &mut [Entry], numbers: &HashMap<String, usize>, number: usize) -> Result<Grid> {
    let (parent, mut input) = (&entries[number].parent, entries[number].body);
    let owner = if parent.is_empty() { Some(number) } else { numbers.get(parent).copied() };
    let Some(owner) = owner.filter(|&owner| entries[owner].parent.is_empty()) else {
        return Err(input.damaged(format!("it is an instance of `{}`, which has no voxels", parent.escape_debug())));
    };
    let owner = &mut entries[owner];
    let grid = match &owner.grid {
        Some(grid) => grid,
        None => owner.grid.insert(owner.read_own_tree()?.0),
    };
    Ok(Grid { to_object: read_preamble(&mut input)?.1, ..grid.clone() })
}

fn read_entries(mut input: Input<'_>) -> Result<Vec<Entry<'_>>> {
    if input.take(MAGIC.len()).ok() != Some(MAGIC) {
        return Err(Input::new(&[]).unsupported("this is not an OpenVDB file".into(), "choose a .vdb file"));
    }
    let version = input.u32()?;
    if !(222..=225).contains(&version) {
        let what = format!("version {version} of the format is not read");
        return Err(input.unsupported(what, "save it again with a release of OpenVDB from 3 to 13"));
    }
    let _library_version = input.take(8)?;
    let has_offsets = input.u8()? != 0;
    input.take(UUID_LENGTH)?;
    skip_metadata(&mut input)?;
    let count = input.u32()?;
    if count > MOST_GRIDS {
        return Err(input.damaged(format!("it claims {count} grids, and the limit is {MOST_GRIDS}")));
    }
    let mut entries = Vec::new();
    for _ in 0..count {
        let (unique_name, tree_type, parent) = (input.text()?, input.text()?, input.text()?);
        let [_start, _leaves, end] = [input.i64()?, input.i64()?, input.i64()?];
        let mut entry = Entry { unique_name, tree_type, parent, body: input, grid: None };
        let skipped =
            if has_offsets { input.up_to(end).map(|body| entry.body = body) } else { skim(&mut entry, &mut input) };
        skipped.map_err(|error| error.in_grid(entry.name()))?;
        entries.push(entry);
    }
    Ok(entries)
}

/// A file that was written as a stream does not say where a grid ends, so each must be read to find the next.
fn skim(entry: &mut Entry, input: &mut Input) -> Result<()> {
    if !entry.parent.is_empty() {
        return read_preamble(input).map(drop);
    }
    let (grid, rest) = entry.read_own_tree()?;
    input.take(rest.place() - input.place())?;
    entry.grid = Some(grid);
    Ok(())
}

fn skip_metadata(input: &mut Input) -> Result<()> {
    // Each item has a name, a type and a value.
    (0..3 * u64::from(input.u32()?)).try_for_each(|_| input.counted().map(drop))
}

/// The flags of compression, and the transform.
fn read_preamble(input: &mut Input) -> Result<(u32, Affine3A)> {
    let compression = input.u32()?;
    skip_metadata(input)?;
    let start = *input;
    // A scale is followed by four vectors that are derived from it.
    let scale = |input: &mut Input| input.doubles::<15>().map(|it| DAffine3::from_scale(DVec3::from_slice(&it)));
    let translation = |input: &mut Input| input.doubles().map(|it| DAffine3::from_translation(DVec3::from_array(it)));
    let transform = match input.text()?.as_str() {
        "ScaleMap" | "UniformScaleMap" => scale(input)?,
        "ScaleTranslateMap" | "UniformScaleTranslateMap" => translation(input)? * scale(input)?,
        "TranslationMap" => translation(input)?,
        "AffineMap" | "UnitaryMap" => DAffine3::from_mat4(DMat4::from_cols_array(&input.doubles()?)),
        "NonlinearFrustumMap" => {
            return Err(start.unsupported("it is in a frustum".into(), "resample it to a grid with a linear transform"));
        }
        _ => return Err(start.damaged("its transform is of no known kind")),
    };
    let to_object = transform.as_affine3a();
    let is_moderate = |transform: DAffine3| transform.to_cols_array().iter().all(|number| number.abs() < 1e15);
    if !is_moderate(transform) || !is_moderate(to_object.as_daffine3().inverse()) {
        return Err(start.damaged("its transform is flat, huge or not finite"));
    }
    Ok((compression, to_object))
}
