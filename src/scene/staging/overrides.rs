//! What settings change of a source's objects and lights, by name.

use std::collections::HashSet;

use glam::Vec3;

use crate::scene::error::{Context, Result, ensure, error, no_such};
use crate::scene::limits::MAX_FACTOR;
use crate::scene::settings::{LightOverride, Shot};
use crate::scene::wildcard::select;
use crate::scene::{Clipping, Light, LightVisibility, Names, Notice, RayKinds, Scene};

/// The overrides that apply to each of a scene's objects and lights. Each list is empty if there are none.
#[derive(Default)]
pub struct Overrides {
    pub objects: Vec<Option<RayKinds>>,
    /// Indices into [`Shot::file_lights`], in order.
    pub lights: Vec<Vec<usize>>,
}

impl Overrides {
    /// `names` are those of the staged scene, whose first `own_lights` lights are the source's.
    pub fn new(shot: &Shot, names: &Names, own_lights: usize) -> Self {
        let mut all = Self::default();
        let selected = select(shot.objects.iter().map(|it| &it.name), &names.objects);
        for change in &shot.objects {
            all.objects.resize(names.objects.len(), None);
            selected[&change.name].iter().for_each(|&object| all.objects[object] = Some(change.hidden_from));
        }
        let selected = select(shot.file_lights.iter().map(|it| &it.name), &names.lights[..own_lights]);
        if !shot.file_lights.is_empty() || drops_lights(shot) {
            all.lights.resize(own_lights, Vec::new());
        }
        for (index, change) in shot.file_lights.iter().enumerate() {
            selected[&change.name].iter().for_each(|&light| all.lights[light].push(index));
        }
        all
    }

    pub fn apply(&self, shot: &Shot, scene: &mut Scene) {
        for instance in &mut scene.instances {
            if let Some(&Some(hidden_from)) = self.objects.get(instance.object as usize) {
                instance.hidden_from = hidden_from;
            }
        }
        for ((changes, light), visibility) in self.lights.iter().zip(&mut scene.lights).zip(&mut scene.light_visibility)
        {
            changes.iter().for_each(|&change| apply(&shot.file_lights[change], light, visibility));
            if !is_enabled(shot, changes) {
                *light.power_and_size().0 = Vec3::ZERO;
            }
        }
        scene.environment.hidden_from = scene.environment.hidden_from | shot.environment_hidden_from;
        let clipping = &mut scene.camera.clipping;
        clipping.near = shot.clipping[0].unwrap_or(clipping.near);
        clipping.far = shot.clipping[1].unwrap_or(clipping.far).max(clipping.near);
    }

    /// Whether the source has lights, and every one is switched off.
    pub fn switches_all_off(&self, shot: &Shot) -> bool {
        !self.lights.is_empty() && !self.lights.iter().any(|changes| is_enabled(shot, changes))
    }
}

fn is_enabled(shot: &Shot, changes: &[usize]) -> bool {
    changes.iter().rev().find_map(|&change| shot.file_lights[change].is_enabled).unwrap_or(!drops_lights(shot))
}

/// Other files lose theirs as they are read.
fn drops_lights(shot: &Shot) -> bool {
    shot.is_external && shot.files.iter().any(|file| !file.keeps_lights)
}

fn apply(change: &LightOverride, light: &mut Light, visibility: &mut LightVisibility) {
    let size = if light.is_sun() { change.angular_radius } else { change.radius };
    let (power, own_size) = light.power_and_size();
    if change.intensity.is_some() || change.color.is_some() {
        let own_color = if *power == Vec3::ZERO { Vec3::ONE } else { *power / power.max_element() };
        *power = change.color.map_or(own_color, Vec3::from) * change.intensity.unwrap_or(power.max_element());
    }
    *power = (*power * change.scale.unwrap_or(1.0)).min(Vec3::splat(MAX_FACTOR));
    *own_size = size.unwrap_or(*own_size);
    visibility.is_shown = change.is_shown.unwrap_or(visibility.is_shown);
    visibility.hidden_from = change.hidden_from.unwrap_or(visibility.hidden_from);
}

/// Refuses a pattern that names nothing at any time. `own` are the source's names, and `staged` has the additions too.
pub fn check_patterns(shot: &Shot, own: &Names, staged: &Names) -> Result<()> {
    let unmatched = |patterns: Vec<&String>, names: &[String]| {
        let selected = select(patterns.iter().copied(), names);
        patterns.into_iter().find(|pattern| selected[pattern].is_empty()).cloned()
    };
    if let Some(name) = unmatched(shot.objects.iter().map(|it| &it.name).collect(), &staged.objects) {
        return Err(no_such("object", &name, staged.objects.iter().map(String::as_str))).at(|| "`objects`");
    }
    match unmatched(shot.file_lights.iter().map(|it| &it.name).collect(), &own.lights) {
        None => Ok(()),
        Some(_) if own.lights.is_empty() => Err(error!(
            "`file_lights`: the files have no sun, point or spot; change a glowing surface's `emission` in `materials`"
        )),
        Some(name) => Err(no_such("light", &name, own.lights.iter().map(String::as_str))).at(|| "`file_lights`"),
    }
}

/// Refuses one clipping plane that is on the wrong side of the camera's other, and warns of changes to lights that do
/// nothing. `own` are the source's names. A scene that cannot be had is reported by the frame that needs it.
pub fn check_effects(shot: &Shot, own: &Names, staged: impl FnOnce() -> Result<Scene>) -> Result<Vec<Notice>> {
    let has_one_plane = shot.clipping.iter().flatten().count() == 1;
    let Some(Ok(scene)) = (has_one_plane || !shot.file_lights.is_empty()).then(staged) else { return Ok(Vec::new()) };
    let Clipping { near, far } = scene.camera.clipping;
    let (given, other) = if shot.clipping[0].is_some() { ("near", "far") } else { ("far", "near") };
    ensure!(
        !has_one_plane || near < far,
        "`clipping`: the camera would see nothing between this `{given}` and its own {other} plane; give `{other}` too"
    );

    let own_lights: HashSet<&String> = own.lights.iter().collect();
    let selected = select(shot.file_lights.iter().map(|it| &it.name), &scene.names.lights);
    let warning = |change: &LightOverride| {
        let indices = selected[&change.name].iter().filter(|&&index| own_lights.contains(&scene.names.lights[index]));
        let lights: Vec<&Light> = indices.map(|&index| &scene.lights[index]).collect();
        let all = |test: fn(&Light) -> bool| !lights.is_empty() && lights.iter().copied().all(test);
        let why = if change.radius.is_some() && all(Light::is_sun) {
            "a sun has no `radius`; soften its shadows with `angular_diameter`"
        } else if change.angular_radius.is_some() && all(|light| !light.is_sun()) {
            "only a sun has an `angular_diameter`; soften its shadows with `radius`"
        } else if change.is_shown == Some(true) && all(|light| !light.has_size()) {
            "a light with no size cannot be `shown`; give it a `radius`, or a sun an `angular_diameter`"
        } else {
            return None;
        };
        Some(Notice::Warning(format!("`file_lights`: for `{}`, {why}", change.name)))
    };
    Ok(shot.file_lights.iter().filter_map(warning).collect())
}
