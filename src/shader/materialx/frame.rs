//! The shading frame as MaterialX has it: that of the surface's front, whichever side a ray meets.

use crate::shader::{Graph, Numbers, Quantity};

/// -1 where a ray meets the back, and else 1.
pub fn side(g: &Graph) -> Numbers<'_> {
    1.0 - g.of(g.backfacing()) * 2.0
}

pub fn front_normal(g: &Graph) -> Numbers<'_> {
    g.of(g.normal()) * side(g)
}

/// In the world, where the first texture coordinate grows and then the second. On a strand the first is along it.
pub fn tangents<'g>(g: &'g Graph, map: Option<&str>) -> [Numbers<'g>; 2] {
    let ((own, sign), normal) = (g.uv_tangent(map), front_normal(g));
    let along = g.of(g.to_world(own, Quantity::Vector)) + g.strand_tangent();
    let tangent = (along - normal * normal.dot(along)).normalize();
    // This way round, a mirroring transform takes it along.
    let across = g.of(g.to_world((g.of(g.smooth_normal()).cross(g.of(own)) * sign).vector(), Quantity::Vector));
    let square = normal.cross(tangent);
    [tangent, square * (1.0 - g.of(0.0).exceeds(square.dot(across)) * 2.0)]
}

/// `tilt` is along the three axes of `frame`, of which the normal is the last.
pub fn tilted<'g>(tilt: Numbers<'g>, [tangent, bitangent, normal]: [Numbers<'g>; 3]) -> Numbers<'g> {
    let [x, y, z] = tilt.split();
    if x.is(0.0) && y.is(0.0) { normal } else { (tangent * x + bitangent * y + normal * z).normalize() }
}
