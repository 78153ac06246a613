//! The lights that a manifest adds to its scene.

use glam::Vec3;

use super::shape::{COLOR, FRACTION, INTENSITY, Key, LENGTH, PLACE, Shape, key};
use crate::job::syntax::{Node, Problem};
use crate::scene::settings::{LightKind, ShotLight};

const LIGHT_KINDS: [&str; 4] = ["sun", "point", "spot", "area"];

pub const LIGHTS: Key = key("lights", Shape::AnyNumber(&Shape::Map(LIGHT)), "[{type: sun}]", "Lights to add.");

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
    key("radius", Shape::Number(0.0, 1e8), "0.1", "A point's or a spot's radius, which softens shadows. Default: 0."),
    key(
        "angular_diameter",
        Shape::Number(0.0, 180.0),
        "0.53",
        "The degrees across a sun's disc, which softens shadows. Default: 0.",
    ),
    key(
        "size",
        Shape::Either(&[LENGTH, Shape::Vector(2, 1e-6, 1e8)]),
        "[2, 1]",
        "An area light's side, or its width and height. Default: 1.",
    ),
];

pub fn read((index, node): (usize, &Node)) -> Result<ShotLight, Problem> {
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
            (LightKind::Area { size }, &["angle", "blend", "radius", "angular_diameter"])
        }
    };
    if let Some((value, key)) = foreign.iter().find_map(|key| Some((node.get(key)?, key))) {
        let cure = match (kind, *key) {
            (_, "blend" | "look_at" | "direction") | (LightKind::Point | LightKind::Area { .. }, "angle") => "",
            (LightKind::Sun, _) => ", or soften its shadows with `angular_diameter`",
            (LightKind::Area { .. }, _) => ", or soften its shadows with `size`",
            _ => ", or soften its shadows with `radius`",
        };
        return Err(value.problem(format!("a light of type `{name}` has no `{key}`; remove it{cure}")));
    }
    // A sun that is told nothing shines over the default camera's shoulder.
    let position = node.vector("position").or((kind == LightKind::Sun).then_some([-1.0, 2.0, 1.5]));
    let position = position.ok_or_else(|| node.problem("this light needs a `position`, such as `[2, 3, 2]`"))?;
    let direction = match (node.vector("direction"), node.vector("look_at")) {
        _ if kind == LightKind::Point => Vec3::NEG_Y,
        (Some(_), Some(_)) => {
            return Err(node.problem("a light has a `direction` or a `look_at`, not both; remove one"));
        }
        (Some(direction), None) => Vec3::from(direction),
        (None, look_at) => Vec3::from(look_at.unwrap_or([0.0; 3])) - Vec3::from(position),
    };
    let aimless = || node.problem("this light faces nowhere; give it a `look_at` away from it, or a `direction`");
    let direction = direction.try_normalize().ok_or_else(aimless)?.into();
    let color = node.vector("color").unwrap_or([1.0; 3]).map(|part| part * node.number("intensity").unwrap_or(1.0));
    let name = node.text("name").map_or_else(|| format!("lights.{index}"), Into::into);
    let angular_radius = node.number("angular_diameter").map(|degrees: f32| degrees.to_radians() / 2.0);
    let radius = node.number("radius").or(angular_radius).unwrap_or(0.0);
    Ok(ShotLight { name, kind, color, position, direction, radius })
}
