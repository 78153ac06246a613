//! Holdouts and light groups: which of a scene's objects, materials and lights the settings' patterns name.

use std::collections::HashMap;

use crate::scene::Names;
use crate::scene::error::{Context, Result, error, no_such};
use crate::scene::settings::{LightGroup, LightKind, Settings, Shot};
use crate::scene::source::Summary;
use crate::scene::wildcard::select;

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
    /// The objects from this one on are the settings' own area lights and ground.
    pub first_added: usize,
    /// The ground, if it catches shadows.
    pub catcher: Option<usize>,
}

impl Tags {
    pub(super) fn new(names: &Names, settings: &Settings) -> Tags {
        let (mut tags, groups) = (Tags::default(), &settings.light_groups);
        let Shot { lights, ground, .. } = &settings.shot;
        let areas = lights.iter().filter(|light| matches!(light.kind, LightKind::Area { .. })).count();
        tags.first_added = names.objects.len().saturating_sub(areas + usize::from(ground.is_some()));
        tags.catcher = ground.as_ref().filter(|ground| ground.catches_shadows).map(|_| tags.first_added + areas);
        if !settings.holdouts.is_empty() {
            tags.holdouts = vec![false; names.objects.len()];
            select(&settings.holdouts, &names.objects).values().flatten().for_each(|&it| tags.holdouts[it] = true);
        }
        if !groups.is_empty() {
            tags.object_groups = first_groups(groups, |group| &group.lights, &names.objects);
            tags.light_groups = first_groups(groups, |group| &group.lights, &names.lights);
            tags.material_groups = first_groups(groups, |group| &group.materials, &names.materials);
        }
        tags
    }
}

/// For each name, the first group that has a pattern for it.
fn first_groups(groups: &[LightGroup], patterns: fn(&LightGroup) -> &Vec<String>, names: &[String]) -> Vec<u8> {
    let selected = select(groups.iter().flat_map(patterns), names);
    let mut firsts = vec![groups.len() as u8; names.len()];
    for (number, group) in groups.iter().enumerate().rev() {
        patterns(group).iter().flat_map(|pattern| &selected[pattern]).for_each(|&name| firsts[name] = number as u8);
    }
    firsts
}

/// Refuses a pattern that names nothing at any time.
pub fn check_patterns(settings: &Settings, summary: &Summary) -> Result<()> {
    let (Names { objects, materials, lights }, groups) = (&*summary.names, &settings.light_groups);
    check_names("object", &settings.holdouts, &select(&settings.holdouts, objects), objects).at(|| "`holdouts`")?;
    let lamps = || lights.iter().chain(objects);
    let named_lamps = select(groups.iter().flat_map(|group| &group.lights), lamps());
    let named_materials = select(groups.iter().flat_map(|group| &group.materials), materials);
    for group in groups {
        let place = || format!("the light group `{}`", group.name);
        check_names("light or object", &group.lights, &named_lamps, lamps()).at(place)?;
        check_names("material", &group.materials, &named_materials, materials).at(place)?;
    }
    // It is easy to name a lamp's shade in place of its bulb, and the group's layer would be black.
    let shines = |&lamp: &usize| {
        lamp.checked_sub(lights.len()).is_none_or(|object| summary.glowing_objects.get(object) == Some(&true))
    };
    let glows = |&material: &usize| summary.glowing_materials.get(material) == Some(&true);
    for group in groups {
        let dark = group.lights.iter().filter(|it| !named_lamps[it].iter().any(shines));
        let mut dark = dark.chain(group.materials.iter().filter(|it| !named_materials[it].iter().any(glows)));
        if let Some(pattern) = dark.next() {
            let cure = "name a lamp, or something that glows";
            return Err(error!("the light group `{}`: `{pattern}` gives no light; {cure}", group.name));
        }
    }
    Ok(())
}

fn check_names<'a>(
    kind: &str,
    patterns: &[String],
    selected: &HashMap<&String, Vec<usize>>,
    known: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    match patterns.iter().find(|pattern| selected[pattern].is_empty()) {
        Some(unknown) => Err(no_such(kind, unknown, known.into_iter().map(String::as_str))),
        None => Ok(()),
    }
}
