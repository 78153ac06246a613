//! A camera and an environment of the manifest's own, for the whole job or for one view.

use glam::Vec3;

use super::rays;
use super::shape::{COLOR, INTENSITY, Key, Shape, key};
use crate::job::paths::Folders;
use crate::job::syntax::{Node, Problem};
use crate::scene::UpAxis;
use crate::scene::settings::{CameraSetting, EnvironmentSetting, aim};

const POINT: Shape = Shape::Vector(3, -1e12, 1e12);
const DEGREES: Shape = Shape::Number(-1e6, 1e6);

pub const NEUTRAL: &str = "neutral";
pub const USUAL_FOV: f32 = 40.0;

pub const POSITION: Key = key("position", POINT, "[0, 1, 4]", "Where the camera is, in metres.");
pub const LOOK_AT: Key =
    key("look_at", POINT, "[0, 1, 0]", "The point in the middle of the frame. Default: the origin.");
pub const UP: Key =
    key("up", POINT, "[0, 0, 1]", "The direction that is up in the frame. Default: the scene's up axis.");

pub const CAMERA: &[Key] = &[
    Key { about: "Where the camera is, in metres. Required.", ..POSITION },
    LOOK_AT,
    UP,
    key("fov", Shape::Number(0.001, 179.0), "60", "The vertical field of view, in degrees. Default: 40."),
];

pub const ENVIRONMENT: &[Key] = &[
    key("file", Shape::Path, "sky.hdr", "An equirectangular map, as HDR or EXR."),
    key("color", COLOR, "[0.5, 0.6, 0.8]", "One radiance from every direction, in place of a file. Default: white."),
    key(NEUTRAL, Shape::Bool, "true", "A grey studio, in place of a file or a colour. Default: false."),
    key("intensity", INTENSITY, "2", "Multiplies its light. Default: 1."),
    key("rotation", DEGREES, "90", "Turns the map about the up axis, in degrees, by the right-hand rule. Default: 0."),
    rays::ENVIRONMENT_HIDDEN_FROM,
];

pub fn camera(node: &Node, axis: UpAxis) -> Result<CameraSetting, Problem> {
    if let Some(name) = node.as_text() {
        return Ok(CameraSetting::Named(name.into()));
    }
    let missing = || node.problem("a camera of your own needs a `position`, such as `[0, 1, 4]`");
    let position = node.precise_vector("position").ok_or_else(missing)?;
    let look_at = node.precise_vector("look_at").unwrap_or([0.0; 3]);
    let up = node.vector("up").unwrap_or(axis.vector().into());
    let Some(forward) = aim(position, look_at).try_normalize() else {
        return Err(node.problem("the camera's `position` and `look_at` are one point; move one of them"));
    };
    if forward.cross(Vec3::from(up).normalize_or_zero()).length() < 1e-5 {
        let across = match (axis, forward[axis.index()].abs() > 0.5) {
            (UpAxis::Y, true) => "[0, 0, -1]",
            (UpAxis::Y, false) | (UpAxis::Z, true) => "[0, 1, 0]",
            (UpAxis::Z, false) => "[0, 0, 1]",
        };
        return Err(node.problem(format!("the camera's `up` must point across its line of sight; try `up: {across}`")));
    }
    Ok(CameraSetting::LookAt { position, look_at, up, fov: node.number("fov").unwrap_or(USUAL_FOV) })
}

pub fn environment(node: &Node, folders: &Folders) -> Result<EnvironmentSetting, Problem> {
    let intensity = node.number("intensity").unwrap_or(1.0);
    let rotation = node.number("rotation").unwrap_or(0.0);
    let short = node.as_text().map(|text| (if text == NEUTRAL { NEUTRAL } else { "file" }, node));
    let given = ["file", "color", NEUTRAL].map(|key| Some((key, node.switched_on(key)?)));
    let mut sources: Vec<_> = given.into_iter().flatten().chain(short).collect();
    // The command line's choice replaces the manifest's.
    if sources.iter().any(|(_, source)| source.is_override()) {
        sources.retain(|(_, source)| source.is_override());
    }
    Ok(match sources[..] {
        [(first, _), (second, at), ..] => {
            return Err(at.problem(format!("an environment has `{first}` or `{second}`, not both; remove one")));
        }
        [("file", file)] => EnvironmentSetting::Map { file: folders.file(file)?, intensity, rotation },
        [(NEUTRAL, _)] => EnvironmentSetting::Neutral { intensity, rotation },
        _ => EnvironmentSetting::Color(node.vector("color").unwrap_or([1.0; 3]).map(|channel| channel * intensity)),
    })
}
