//! Ramps and noises.

use super::node::Node;
use crate::kernel::layout::*;
use crate::shader::{Numbers, Vector};

/// Where a further channel is read, so that it is unrelated to the first.
const NOISE_OFFSET: [f32; 3] = [19.0, 73.0, 29.0];
const FRACTAL_OFFSET: [f32; 3] = [19.0, 193.0, 17.0];

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let [u, v] = node.get("texcoord").split();
    let [left, right, top, bottom, centre] = node.all(["valuel", "valuer", "valuet", "valueb", "center"]);
    Some(match node.kind() {
        "ramplr" => left.mix(right, u.saturate()),
        "ramptb" => bottom.mix(top, v.saturate()),
        "splitlr" => right.mix(left, centre.exceeds(u)),
        "splittb" => top.mix(bottom, centre.exceeds(v)),
        "noise2d" | "noise3d" | "fractal2d" | "fractal3d" => perlin(node)? * node.get("amplitude") + node.get("pivot"),
        "cellnoise2d" | "cellnoise3d" => cell(node, place(node)).at(0),
        "worleynoise2d" | "worleynoise3d" => worley(node)?,
        _ => return None,
    })
}

fn dimensions(node: &Node) -> u32 {
    if node.kind().ends_with("2d") { 2 } else { 3 }
}

fn place<'g>(node: &Node<'_, 'g>) -> Numbers<'g> {
    if dimensions(node) == 2 { node.get("texcoord").fitted(2) } else { node.get("position").fitted(3) }
}

fn perlin<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let (g, is_fractal) = (node.g, node.kind().starts_with("fractal"));
    let octaves = if is_fractal { node.all(["octaves", "lacunarity", "diminish"]) } else { [g.of(1.0); 3] };
    let noise = |at: Numbers<'g>, channels: u32| {
        let call = g.call(OP_MATERIALX_PERLIN).word(dimensions(node)).vector(at.vector()).word(channels);
        let call = octaves.iter().fold(call, |call, it| call.float(it.float()));
        g.numbers(call.needs(FEATURE_MATERIALX_NOISE).pure::<3>()).fitted(channels as usize)
    };
    let offset = g.numbers(if is_fractal { FRACTAL_OFFSET } else { NOISE_OFFSET }).fitted(dimensions(node) as usize);
    let here = place(node);
    Some(match node.width()? {
        1 => noise(here, 1),
        2 if is_fractal => noise(here, 1).with(noise(here + offset, 1)),
        4 => noise(here, 3).with(noise(here + offset, 1)),
        _ => noise(here, 3),
    })
}

/// Its value, and then its colour.
fn cell<'g>(node: &Node<'_, 'g>, at: Numbers<'g>) -> Numbers<'g> {
    let call = node.g.call(OP_MATERIALX_CELL).word(dimensions(node)).vector(at.vector());
    node.g.numbers(call.needs(FEATURE_MATERIALX_NOISE).pure::<4>())
}

fn worley<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let g = node.g;
    let call = g.call(OP_MATERIALX_WORLEY).word(dimensions(node)).vector(place(node).vector());
    let [first, second, third, x, y, z] = call.float(node.get("jitter").float()).needs(FEATURE_MATERIALX_NOISE).pure();
    let [value, red, green, blue] = cell(node, g.of(Vector([x, y, z]))).split();
    let solid = if node.width()? == 1 { value } else { red.with(green).with(blue) };
    Some(g.numbers([first, second, third]).mix(solid, node.get("style").saturate()))
}
