//! An image that does not repeat: each hexagon has its own turn, scale and offset, and blends into its neighbours.
//!
//! Mikkelsen, "Practical Real-Time Hex-Tiling", 2022, with the hash that places the tiles in MaterialX's viewers.

use std::f32::consts::PI;

use super::frame::tilted;
use super::math::{rotated, turned};
use super::node::Node;
use crate::kernel::layout::*;
use crate::shader::Numbers;

/// The centres in a unit of the texture's width.
const DENSITY: f32 = 3.464_101_6;
/// Of a row of the triangles between them.
const ROW_HEIGHT: f32 = 0.866_025_4;
const SHARPNESS: f32 = 7.0;

struct Tile<'g> {
    texel: Numbers<'g>,
    radians: Numbers<'g>,
}

pub fn color<'g>(node: &Node<'_, 'g>, look_up: impl Fn(Numbers<'g>) -> Numbers<'g>) -> Numbers<'g> {
    let (tiles, nearness) = tiles(node, look_up);
    let texels = tiles.map(|tile| tile.texel);
    let brightness = node.g.numbers(texels.map(|it| it.fitted(3).dot(node.get("lumacoeffs")).float()));
    let favour = node.g.of(1.0).mix(brightness, node.get("falloffcontrast"));
    let color = blend(node, texels.map(|it| it.fitted(3)), nearness.pow(SHARPNESS) * favour);
    color.with(blend(node, texels.map(|it| it.at(3)), nearness.pow(SHARPNESS)))
}

/// Their slopes are blended, and not their directions.
pub fn normal<'g>(node: &Node<'_, 'g>, look_up: impl Fn(Numbers<'g>) -> Numbers<'g>) -> Numbers<'g> {
    let ((tiles, nearness), normal) = (tiles(node, look_up), node.get("normal"));
    let strength = node.get("strength").with(node.get("strength") * (1.0 - node.get("flip_g") * 2.0)).with(1.0);
    let leaning = tiles.map(|Tile { texel, radians }| {
        let [tangent, bitangent] = node.all(["tangent", "bitangent"]).map(|it| rotated(node, it, normal, radians));
        let own = tilted((texel.fitted(3) * 2.0 - 1.0) * strength, [tangent, bitangent, normal]);
        own / own.dot(normal).map(MATH_ABSOLUTE).max(1e-4)
    });
    blend(node, leaning, nearness.pow(SHARPNESS)).normalize()
}

/// The three that are nearest, and the point's barycentric coordinates between their centres.
fn tiles<'g>(node: &Node<'_, 'g>, look_up: impl Fn(Numbers<'g>) -> Numbers<'g>) -> ([Tile<'g>; 3], Numbers<'g>) {
    let point = node.get("texcoord").fitted(2) * node.get("tiling");
    let row = point.at(1) * (DENSITY / ROW_HEIGHT);
    let skewed = (point.at(0) * DENSITY - row * 0.5).with(row);
    let (cell, [across, up]) = (skewed.map(MATH_FLOOR), skewed.map(MATH_FRACT).split());
    // Each cell of the skewed grid is two triangles.
    let upper = 1.0 - node.g.of(1.0).exceeds(across + up);
    let nearness = ((1.0 - across - up).with(up - upper).with(across - upper)).map(MATH_ABSOLUTE);
    let tile = |corner: Numbers<'g>| {
        let centre = (corner.at(0) + corner.at(1) * 0.5).with(corner.at(1) * ROW_HEIGHT) / DENSITY;
        let random = hash(node, corner + 0.12345);
        let within = |range: &str, share| node.get(range).at(0).mix(node.get(range).at(1), share);
        let radians = within("rotationrange", random.at(0) * node.get("rotation")) * (PI / 180.0);
        let scale = node.g.of(1.0).mix(within("scalerange", random.at(1)), node.get("scale"));
        let offset = within("offsetrange", random * node.get("offset"));
        Tile { texel: look_up(turned(point - centre, radians) / scale + centre + offset), radians }
    };
    ([upper.with(upper), upper.with(1.0 - upper), (1.0 - upper).with(upper)].map(|step| tile(cell + step)), nearness)
}

/// Hoskins, "Hash without Sine", 2014.
fn hash<'g>(node: &Node<'_, 'g>, seed: Numbers<'g>) -> Numbers<'g> {
    let spread = (seed.with(seed.at(0)) * node.g.numbers([0.1031, 0.1030, 0.0973])).map(MATH_FRACT);
    let [a, b, c] = spread.split();
    let [x, y, z] = (spread + spread.dot(b.with(c).with(a) + 33.33)).split();
    ((x + y) * z).with((x + z) * y).map(MATH_FRACT)
}

/// `falloff` is the bias of Schlick's gain curve, which is straight at a half.
fn blend<'g>(node: &Node<'_, 'g>, values: [Numbers<'g>; 3], weights: Numbers<'g>) -> Numbers<'g> {
    let mut shares = weights / weights.sum();
    if !node.get("falloff").is(0.5) {
        let bend = (1.0 / node.get("falloff").clamp(0.001, 0.999) - 2.0) * (1.0 - shares * 2.0);
        shares = (shares / (bend + 1.0)).mix((bend - shares) / (bend - 1.0), shares.exceeds(0.5));
        shares = shares / shares.sum();
    }
    values[0] * shares.at(0) + values[1] * shares.at(1) + values[2] * shares.at(2)
}
