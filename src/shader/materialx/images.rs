//! The nodes that look up images.

use super::hextiles;
use super::node::Node;
use crate::kernel::layout::*;
use crate::shader::Numbers;

#[derive(Clone, Copy, PartialEq)]
enum Wrap {
    Repeat,
    Mirror,
    Clamp,
    /// Outside there is the node's default, or black.
    Default,
    Black,
}

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let image = node.source.image.and_then(|index| *node.tree.images.get(index)?);
    let repeated = |image| move |at| texel(node, image, 0, at);
    Some(match (node.kind(), image) {
        ("image", Some(image)) => wrapped(node, image),
        ("hextiledimage", Some(image)) => hextiles::color(node, repeated(image)),
        ("hextilednormalmap", Some(image)) => hextiles::normal(node, repeated(image)),
        ("image" | "hextiledimage", None) => node.get("default"),
        ("hextilednormalmap", None) => node.get("normal"),
        _ => return None,
    })
}

/// With its alpha.
fn texel<'g>(node: &Node<'_, 'g>, image: u32, flags: u32, at: Numbers<'g>) -> Numbers<'g> {
    let encoding = if node.context.images[image as usize].may_be_srgb() { IMAGE_SRGB } else { 0 };
    let (color, alpha) =
        node.g.image(node.context.first_image + image, flags | encoding, PROJECTION_FLAT, at.fitted(2).vector());
    node.g.of(color).with(alpha)
}

fn wrap(node: &Node, name: &str) -> Wrap {
    match node.text(name) {
        "periodic" | "repeat" | "" => Wrap::Repeat,
        "mirror" => Wrap::Mirror,
        "clamp" => Wrap::Clamp,
        "constant" => Wrap::Default,
        "black" | "useMetadata" => Wrap::Black,
        other => {
            node.unsupported(format!("`{other}` is no way to wrap an image, so it repeats"));
            Wrap::Repeat
        }
    }
}

fn wrapped<'g>(node: &Node<'_, 'g>, image: u32) -> Numbers<'g> {
    if !node.text("layer").is_empty() {
        node.unsupported(format!("an image's first layer is read in place of `{}`", node.text("layer")));
    }
    let filter = match node.text("filtertype") {
        "closest" => IMAGE_CLOSEST,
        "cubic" => IMAGE_CUBIC,
        _ => 0,
    };
    let (at, is_tiled) = (node.get("texcoord"), node.context.images[image as usize].tiled);
    let wraps = ["uaddressmode", "vaddressmode"].map(|name| if is_tiled { Wrap::Repeat } else { wrap(node, name) });
    match wraps {
        [Wrap::Repeat, Wrap::Repeat] => return texel(node, image, filter, at),
        [Wrap::Mirror, Wrap::Mirror] => return texel(node, image, filter | IMAGE_MIRROR, at),
        _ => {}
    }
    let [u, v] = [0, 1].map(|axis| match wraps[axis] {
        Wrap::Repeat => at.at(axis).map(MATH_FRACT),
        Wrap::Mirror => at.at(axis).apply(MATH_PINGPONG, 1.0),
        _ => at.at(axis),
    });
    let bordered = |inside: Numbers<'g>, (along, wrap): (Numbers<'g>, Wrap)| {
        // The margin is for a coordinate that rounding has put past the edge.
        let is_outside = (along - 0.5).map(MATH_ABSOLUTE).exceeds(0.5 + 1e-5);
        match wrap {
            Wrap::Default => inside.mix(node.get("default"), is_outside),
            Wrap::Black => inside * (1.0 - is_outside),
            _ => inside,
        }
    };
    [u, v].into_iter().zip(wraps).fold(texel(node, image, filter | IMAGE_EXTEND, u.with(v)), bordered)
}
