//! The keys that make the camera a real one: a lens of some width, and a shutter that stays open for some time.

use super::shape::{Key, Shape, key};
use crate::job::syntax::{Node, Problem};
use crate::scene::settings::{DepthOfField, Focus, MotionBlur};

pub const POSITIONS: [&str; 3] = ["center", "start", "end"];
/// For each, the share of the exposure that comes before the frame's time.
pub const BEFORE: [f32; 3] = [0.5, 0.0, 1.0];

pub const DEPTH_OF_FIELD: Key = key(
    "depth_of_field",
    Shape::Either(&[Shape::Bool, Shape::Map(LENS)]),
    "{f_stop: 1.4, focus: 2.5}",
    "Blurs what is nearer or farther than the focus. Default: false, but a camera of Blender or USD keeps its own.",
);
pub const MOTION_BLUR: Key = key(
    "motion_blur",
    Shape::Either(&[Shape::Bool, Shape::Map(SHUTTER)]),
    "{shutter: 0.25}",
    "Blurs the camera, objects and lights over the time that the shutter is open. Default: false.",
);

pub const CLIPPING: Key = key(
    "clipping",
    Shape::Either(&[Shape::Bool, Shape::Map(PLANES)]),
    "{near: 0.5}",
    "The camera sees only what is between two planes. Default: true, for those of the scene's camera, if it has any.",
);

const PLANES: &[Key] = &[
    key("near", Shape::Number(0.0, 1e9), "0.5", "In metres along the camera's axis. Default: the camera's own, or 0."),
    key("far", Shape::Number(1e-6, 1e12), "50", "Likewise. Default: the camera's own, or no limit."),
];

const LENS: &[Key] = &[
    key("f_stop", Shape::Number(1e-4, 1e4), "1.4", "The lower, the more blur. Default: 2.8."),
    key(
        "focus",
        Shape::Either(&[Shape::Number(1e-4, 1e9), Shape::Vector(3, -1e9, 1e9), Shape::Name]),
        "2.5",
        "A distance in metres, a point, or the name of a node to follow. Default: what the camera is aimed at.",
    ),
    key("sensor", Shape::Number(0.1, 1e4), "24.9", "Millimetres along the frame's longer side. Default: 36."),
    key("blades", Shape::Integer(3, 32), "6", "Makes the aperture a polygon with so many sides. Default: a circle."),
];

const SHUTTER: &[Key] = &[
    key("shutter", Shape::Number(0.0, 100.0), "0.25", "How long it is open, in frames. Default: 0.5, or 180 degrees."),
    key("position", Shape::Choice(&POSITIONS), "start", "Where the frame's time lies in that. Default: center."),
    key(
        "opens",
        Shape::Number(-100.0, 100.0),
        "-0.1",
        "When it opens, in frames from that time. Default: by `position`.",
    ),
    key(
        "steps",
        Shape::Integer(1, MotionBlur::MOST_STEPS as _),
        "16",
        "The straight pieces that a curved path is made of. Default: 8, or what a fast spin needs.",
    ),
];

pub fn clipping(root: &Node) -> Result<[Option<f32>; 2], Problem> {
    let Some(node) = root.switched_on(CLIPPING.name) else {
        return Ok(if root.flag(CLIPPING.name) == Some(false) { [Some(0.0), Some(f32::INFINITY)] } else { [None; 2] });
    };
    match ["near", "far"].map(|plane| node.number(plane)) {
        [Some(near), Some(far)] if near >= far => {
            Err(node.problem(format!("the camera would see nothing from {near} to {far}; put `far` beyond `near`")))
        }
        planes => Ok(planes),
    }
}

pub fn depth_of_field(root: &Node) -> Option<DepthOfField> {
    let node = root.switched_on(DEPTH_OF_FIELD.name)?;
    let named = node.text("focus").map(|name| Focus::Named(name.into()));
    Some(DepthOfField {
        f_stop: node.number("f_stop").unwrap_or(2.8),
        focus: node.number("focus").map(Focus::Distance).or(node.precise_vector("focus").map(Focus::Point)).or(named),
        sensor: node.number("sensor").unwrap_or(36.0),
        blades: node.integer("blades"),
    })
}

pub fn motion_blur(root: &Node) -> Option<MotionBlur> {
    let node = root.switched_on(MOTION_BLUR.name)?;
    let shutter = node.number("shutter").unwrap_or(0.5);
    let before = node.choice("position", POSITIONS, BEFORE).unwrap_or(BEFORE[0]);
    let opens = node.number("opens").unwrap_or(shutter * -before + 0.0);
    (shutter > 0.0).then(|| MotionBlur { shutter, opens, steps: node.integer("steps") })
}
