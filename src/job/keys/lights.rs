//! The lights that a manifest adds to its scene.

use glam::Vec3;

use super::rays::{HIDDEN_FROM, hidden_from};
use super::shape::{COLOR, FRACTION, INTENSITY, Key, LENGTH, PLACE, Shape, key};
use crate::job::syntax::{Node, Problem};
use crate::scene::settings::{LightKind, LightOverride, ShotLight, aim};
use crate::scene::{LightVisibility, UpAxis};

const LIGHT_KINDS: [&str; 4] = ["sun", "point", "spot", "area"];

pub const LIGHTS: Key = key("lights", Shape::AnyNumber(&Shape::Map(LIGHT)), "[{type: sun}]", "Lights to add.");

pub const FILE_LIGHTS: Key = key(
    "file_lights",
    Shape::AnyNumber(&Shape::Map(CHANGE)),
    "[{name: Sun, scale: 2}]",
    "Changes to the suns, points and spots in the scene's files, by name.",
);

const RADIUS: Key =
    key("radius", Shape::Number(0.0, 1e8), "0.1", "A point's or a spot's radius, which softens shadows. Default: 0.");

const ANGULAR_DIAMETER: Key = key(
    "angular_diameter",
    Shape::Number(0.0, 180.0),
    "0.53",
    "The degrees across a sun's disc, which softens shadows. Default: 0.",
);

const SHOWN: Key = key(
    "shown",
    Shape::Bool,
    "true",
    "Whether a light with a radius or an angular diameter shows to the camera and in mirrors. Default: false.",
);

const CHANGE: &[Key] = &[
    key("name", Shape::Name, "Sun", "The lights to change; * stands for any run of characters. Required."),
    key("enabled", Shape::Bool, "false", "With false, the light is off."),
    key("color", COLOR, "[1, 0.9, 0.8]", "Replaces its colour."),
    key("intensity", INTENSITY, "3", "Replaces its intensity, in the units of `lights`."),
    key("scale", INTENSITY, "2", "Multiplies its intensity."),
    RADIUS,
    ANGULAR_DIAMETER,
    SHOWN,
    HIDDEN_FROM,
];

const LIGHT: &[Key] = &[
    key("type", Shape::Choice(&LIGHT_KINDS), "spot", "The kind of light. Required."),
    key("name", Shape::Name, "Key", "What light groups and mattes call it. Default: lights.0, lights.1 and so on."),
    key("color", COLOR, "[1, 0.9, 0.8]", "Multiplies the intensity. Default: white."),
    key(
        "intensity",
        INTENSITY,
        "3",
        "A sun's irradiance, a point's or a spot's irradiance at one metre, or an area's radiance. Default: 1.",
    ),
    key("position", PLACE, "[2, 3, 2]", "Where the light is. Required, but for a sun."),
    key("look_at", PLACE, "[0, 1, 0]", "The point that the light faces from its position. Default: the origin."),
    key("direction", PLACE, "[1, -2, -1]", "The way that the light travels, in place of look_at."),
    key("angle", Shape::Number(0.1, 180.0), "30", "The degrees across a spot's cone. Default: 45."),
    key("blend", FRACTION, "0.5", "The share of a spot's cone over which it fades. Default: 0.15."),
    RADIUS,
    ANGULAR_DIAMETER,
    SHOWN,
    HIDDEN_FROM,
    key(
        "size",
        Shape::Either(&[LENGTH, Shape::Vector(2, 1e-6, 1e8)]),
        "[2, 1]",
        "An area light's side, or its width and height. Default: 1.",
    ),
];

pub fn read((index, node): (usize, &Node), up: UpAxis) -> Result<ShotLight, Problem> {
    let name = node.text("type").ok_or_else(|| node.problem("a light needs a `type`: sun, point, spot or area"))?;
    let (kind, foreign): (_, &[&str]) = match name {
        "sun" => (LightKind::Sun, &["angle", "blend", "size", "radius"]),
        "point" => (LightKind::Point, &["angle", "blend", "size", "angular_diameter", "look_at", "direction"]),
        "spot" => {
            let (angle, blend) = (node.number("angle").unwrap_or(45.0), node.number("blend").unwrap_or(0.15));
            (LightKind::Spot { angle, blend }, &["size", "angular_diameter"])
        }
        _ => {
            let size = node.vector("size").unwrap_or([node.number("size").unwrap_or(1.0); 2]);
            (LightKind::Area { size }, &["angle", "blend", "radius", "angular_diameter", "shown"])
        }
    };
    if let Some((value, key)) = foreign.iter().find_map(|key| Some((node.get(key)?, key))) {
        let cure = match (kind, *key) {
            (_, "blend" | "look_at" | "direction") | (LightKind::Point | LightKind::Area { .. }, "angle") => "",
            (_, "shown") => ", or hide it with `hidden_from`",
            (LightKind::Sun, _) => ", or soften its shadows with `angular_diameter`",
            (LightKind::Area { .. }, _) => ", or soften its shadows with `size`",
            _ => ", or soften its shadows with `radius`",
        };
        return Err(value.problem(format!("a light of type `{name}` has no `{key}`; remove it{cure}")));
    }
    // A sun that is told nothing shines over the default camera's shoulder.
    let shoulder: [f64; 3] = up.stand(Vec3::new(-1.0, 2.0, 1.5)).as_dvec3().into();
    let position = node.precise_vector("position").or((kind == LightKind::Sun).then_some(shoulder));
    let position = position.ok_or_else(|| node.problem("this light needs a `position`, such as `[2, 3, 2]`"))?;
    let direction = match (node.vector("direction"), node.precise_vector("look_at")) {
        _ if kind == LightKind::Point => Vec3::NEG_Y,
        (Some(_), Some(_)) => {
            return Err(node.problem("a light has a `direction` or a `look_at`, not both; remove one"));
        }
        (Some(direction), None) => Vec3::from(direction),
        (None, look_at) => aim(position, look_at.unwrap_or([0.0; 3])),
    };
    let aimless = || node.problem("this light faces nowhere; give it a `look_at` away from it, or a `direction`");
    let direction = direction.try_normalize().ok_or_else(aimless)?.into();
    let color = node.vector("color").unwrap_or([1.0; 3]).map(|part| part * node.number("intensity").unwrap_or(1.0));
    let name = node.text("name").map_or_else(|| format!("lights.{index}"), Into::into);
    let radius = node.number(RADIUS.name).or(angular_radius(node)).unwrap_or(0.0);
    let is_shown = node.flag(SHOWN.name).unwrap_or(false);
    if is_shown && radius == 0.0 {
        let size = if kind == LightKind::Sun { "an `angular_diameter`" } else { "a `radius`" };
        return Err(node.problem(format!("a light with no size cannot be `shown`; give it {size}")));
    }
    let visibility = LightVisibility { is_shown, hidden_from: hidden_from(node).unwrap_or_default() };
    Ok(ShotLight { name, kind, color, position, direction, radius, visibility })
}

fn angular_radius(node: &Node) -> Option<f32> {
    node.number(ANGULAR_DIAMETER.name).map(|degrees: f32| degrees.to_radians() / 2.0)
}

pub fn read_override(node: &Node) -> Result<LightOverride, Problem> {
    let nameless = || node.problem("a change to a light needs its `name`, or `name: \"*\"` for all");
    let name = node.text("name").ok_or_else(nameless)?.to_owned();
    if CHANGE.iter().all(|key| key.name == "name" || node.get(key.name).is_none()) {
        return Err(node.problem("this entry changes nothing; add a key, such as `enabled: false` or `scale: 2`"));
    }
    Ok(LightOverride {
        name,
        is_enabled: node.flag("enabled"),
        intensity: node.number("intensity"),
        color: node.vector("color"),
        scale: node.number("scale"),
        radius: node.number(RADIUS.name),
        angular_radius: angular_radius(node),
        is_shown: node.flag(SHOWN.name),
        hidden_from: hidden_from(node),
    })
}
