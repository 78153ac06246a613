//! Holdouts and light groups: which of a scene's objects, materials and lights the settings' patterns name.

use crate::scene::Names;
use crate::scene::error::{Context, Result, error, no_such};
use crate::scene::settings::Settings;
use crate::scene::source::Summary;
use crate::scene::wildcard::matches;

/// Each list is in the order of the [`Names`] that it was made from, or empty if the settings have no use for it.
#[derive(Debug, Default)]
pub struct Tags {
    /// For each object.
    pub holdouts: Vec<bool>,
    /// The light group of each object, of each material and of each light. Where none is given, it is the number of
    /// groups.
    pub object_groups: Vec<u8>,
    pub material_groups: Vec<u8>,
    pub light_groups: Vec<u8>,
}

impl Tags {
    pub(super) fn new(names: &Names, settings: &Settings) -> Tags {
        let (mut tags, groups) = (Tags::default(), &settings.light_groups);
        if !settings.holdouts.is_empty() {
            tags.holdouts = names.objects.iter().map(|name| is_among(name, &settings.holdouts)).collect();
        }
        if !groups.is_empty() {
            let by_light = |name: &String| groups.iter().take_while(|it| !is_among(name, &it.lights)).count() as u8;
            let by_material =
                |name: &String| groups.iter().take_while(|it| !is_among(name, &it.materials)).count() as u8;
            tags.object_groups = names.objects.iter().map(by_light).collect();
            tags.light_groups = names.lights.iter().map(by_light).collect();
            tags.material_groups = names.materials.iter().map(by_material).collect();
        }
        tags
    }
}

/// Refuses a pattern that names nothing at any time.
pub fn check_patterns(settings: &Settings, summary: &Summary) -> Result<()> {
    let Names { objects, materials, lights } = &*summary.names;
    check_names("object", &settings.holdouts, objects.iter()).at(|| "`holdouts`")?;
    for group in &settings.light_groups {
        let place = || format!("the light group `{}`", group.name);
        check_names("light or object", &group.lights, lights.iter().chain(objects)).at(place)?;
        check_names("material", &group.materials, materials.iter()).at(place)?;
    }
    // It is easy to name a lamp's shade in place of its bulb, and the group's layer would be black.
    let glows = |pattern: &str, names: &[String], glowing: &[bool]| {
        names.iter().zip(glowing).any(|(name, &glows)| glows && matches(pattern, name))
    };
    for group in &settings.light_groups {
        let is_light = |pattern: &str| lights.iter().any(|name| matches(pattern, name));
        let dark = group.lights.iter().filter(|it| !is_light(it) && !glows(it, objects, &summary.glowing_objects));
        let mut dark =
            dark.chain(group.materials.iter().filter(|it| !glows(it, materials, &summary.glowing_materials)));
        if let Some(pattern) = dark.next() {
            let cure = "name a lamp, or something that glows";
            return Err(error!("the light group `{}`: `{pattern}` gives no light; {cure}", group.name));
        }
    }
    Ok(())
}

fn is_among(name: &str, patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

fn check_names<'a>(kind: &str, patterns: &[String], known: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
    match patterns.iter().find(|pattern| !known.clone().any(|name| matches(pattern, name))) {
        Some(unknown) => Err(no_such(kind, unknown, known.map(String::as_str))),
        None => Ok(()),
    }
}
