//! The control mesh, and the values that are carried across its surface.

use glam::Vec3;

/// A sharpness of this or more never wears off.
pub(super) const INFINITELY_SHARP: f32 = 10.0;

#[derive(Clone, Debug, Default)]
pub struct Cage {
    pub positions: Vec<Vec3>,
    pub face_sizes: Vec<u32>,
    pub corner_verts: Vec<u32>,
    /// Two points and a sharpness, of which 10 is infinite. A pair that is no edge of a face is ignored.
    pub edge_creases: Vec<([u32; 2], f32)>,
    pub vertex_creases: Vec<(u32, f32)>,
    pub scheme: Scheme,
    /// Whether a point with only one face stays where it is.
    pub keeps_corners: bool,
    pub primvars: Vec<Primvar>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    #[default]
    CatmullClark,
    /// Positions and all primvars are bilinear.
    Linear,
}

#[derive(Clone, Debug)]
pub struct Primvar {
    pub rule: Rule,
    pub width: usize,
    /// `width` for each point or corner.
    pub values: Vec<f32>,
}

/// All but the first two are by corner. From `CornerSmooth` on, there is a seam wherever the values of two faces
/// differ, and each rule pins more of the seams and boundaries than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// As the positions are.
    PointSmooth,
    PointLinear,
    /// OpenSubdiv's and USD's `all`.
    CornerLinear,
    /// Their `none`.
    CornerSmooth,
    /// `cornersOnly`: pins a value that only one face has.
    KeepCorners,
    /// `cornersPlus1`: also where three or more islands meet.
    KeepJunctions,
    /// `cornersPlus2`: also the end of a seam, and the concave side of a corner.
    KeepConcave,
    /// `boundaries`: pins all.
    KeepBoundaries,
}

impl Rule {
    /// From its name in snake case.
    pub fn named(name: &str) -> Option<Rule> {
        Some(match name {
            "point_smooth" => Rule::PointSmooth,
            "point_linear" => Rule::PointLinear,
            "corner_linear" => Rule::CornerLinear,
            "corner_smooth" => Rule::CornerSmooth,
            "keep_corners" => Rule::KeepCorners,
            "keep_junctions" => Rule::KeepJunctions,
            "keep_concave" => Rule::KeepConcave,
            "keep_boundaries" => Rule::KeepBoundaries,
            _ => return None,
        })
    }

    pub fn is_by_point(self) -> bool {
        matches!(self, Rule::PointSmooth | Rule::PointLinear)
    }
}

impl Cage {
    pub(super) fn check(&self) -> Result<(), String> {
        let (points, corners) = (self.positions.len(), self.corner_verts.len());
        let claimed: u64 = self.face_sizes.iter().map(|&size| u64::from(size)).sum();
        if claimed != corners as u64 {
            return Err(format!("its faces have {claimed} corners, and {corners} are listed"));
        }
        if corners.max(self.face_sizes.len()) >= u32::MAX as usize {
            return Err("it has too many faces or corners for 32-bit indices".into());
        }
        let creased = self.edge_creases.iter().flat_map(|it| &it.0).chain(self.vertex_creases.iter().map(|it| &it.0));
        if let Some(point) = self.corner_verts.iter().chain(creased).find(|&&point| point as usize >= points) {
            return Err(format!("it names point {point}, and has only {points}"));
        }
        for (index, Primvar { rule, width, values }) in self.primvars.iter().enumerate() {
            let count = if rule.is_by_point() { points } else { corners };
            if *width == 0 || count.checked_mul(*width) != Some(values.len()) {
                return Err(format!("primvar {index} has {} numbers for {count} values of {width}", values.len()));
            }
        }
        Ok(())
    }
}
