//! glTF animations: which of them play, and what their channels drive.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::Vec3;

use super::file::{File, choose_all};
use super::json::{Animation, AnimationSampler, Channel, Whole, element};
use super::material::Materials;
use super::properties::{GROUPS, Property, UV_TRANSFORM};
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::graph::Graph;
use crate::scene::graph::PunctualLight;
use crate::scene::graph::animation::{Curve, Interpolation, Target, Track};
use crate::scene::import::Library;
use crate::scene::{Clipping, Notice, Projection};

const LENS: &[Property<Projection>] = &[
    ("/perspective/yfov", 1, |lens, values| *lens = Projection::perspective(values[0])),
    ("/orthographic/ymag", 1, |lens, values| *lens = Projection::orthographic(values[0])),
];

const CLIPPING: &[Property<Clipping>] = &[
    ("/perspective/znear", 1, |planes, values| planes.near = values[0]),
    ("/perspective/zfar", 1, |planes, values| planes.far = values[0]),
    ("/orthographic/znear", 1, |planes, values| planes.near = values[0]),
    ("/orthographic/zfar", 1, |planes, values| planes.far = values[0]),
];

const LAMP: &[Property<PunctualLight>] = &[
    ("/color", 3, |lamp, values| lamp.color = Vec3::from_slice(values)),
    ("/intensity", 1, |lamp, values| lamp.intensity = values[0]),
    ("/spot/innerConeAngle", 1, |lamp, values| lamp.cone[0] = values[0]),
    ("/spot/outerConeAngle", 1, |lamp, values| lamp.cone[1] = values[0]),
];

/// Parts of the pointers to properties that play no part in a render even when they stand still.
const UNUSED: [&str; 5] = ["/aspectRatio", "/xmag", "/range", "/occlusionTexture", "/thicknessTexture"];

pub fn add(
    file: &File,
    chosen: Option<&[String]>,
    materials: &Materials,
    graph: &mut Graph,
    library: &mut Library,
) -> Result<()> {
    let clips = &file.document.animations;
    let playing = match chosen {
        Some(names) => choose_all("clip", names, clips.iter().map(|clip| clip.name.as_str()))?,
        None => compatible(file, library),
    };
    for index in playing {
        let mut curves = HashMap::new();
        for (number, channel) in clips[index].channels.iter().enumerate() {
            let place = || format!("animations[{index}].channels[{number}]");
            let Some(pointer) = pointer(channel) else { continue };
            let Some(targets) = targets(file, &pointer, materials, graph).at(place)? else {
                library.report(
                    Notice::Unsupported,
                    file.path,
                    format_args!("{pointer} cannot be animated, and stands still"),
                );
                continue;
            };
            for (target, width) in targets {
                let curve = curve_of(file, &clips[index], channel.sampler, &mut curves).at(place)?;
                let has = curve.width();
                ensure!(has == width, "{}: its keys have {has} numbers each, but {pointer} takes {width}", place());
                graph.add_track(Track { target, curve }, &mut library.materials);
            }
        }
    }
    Ok(())
}

/// Every clip that drives nothing that an earlier one does. Blender writes a shot as one clip for each object, all to
/// be played together, whereas a character's clips are alternatives.
fn compatible(file: &File, library: &mut Library) -> Vec<usize> {
    let clips = &file.document.animations;
    let mut driven = HashSet::new();
    let (playing, idle): (Vec<usize>, Vec<usize>) = (0..clips.len()).partition(|&index| {
        let pointers: HashSet<String> = clips[index].channels.iter().filter_map(pointer).collect();
        let is_free = pointers.is_disjoint(&driven);
        if is_free {
            driven.extend(pointers);
        }
        is_free
    });
    if !idle.is_empty() {
        let list = |indices: &[usize]| {
            let name = |&index: &usize| match clips[index].name.as_str() {
                "" => index.to_string(),
                name => format!("`{name}`"),
            };
            indices.iter().map(name).collect::<Vec<_>>().join(", ")
        };
        let (path, playing, idle) = (file.path.display(), list(&playing), list(&idle));
        library.notify(Notice::Info(format!("{path}: playing {playing}; set `clip` to play one of {idle} instead")));
    }
    playing
}

/// `None` for a channel that only some unknown extension gives a target.
fn pointer(channel: &Channel) -> Option<String> {
    let target = &channel.target;
    let extended = target.extensions.pointer.as_ref().map(|extension| extension.pointer.clone());
    extended.or_else(|| Some(format!("/nodes/{}/{}", target.node?.0, target.path)))
}

/// What a pointer drives, each with the width of its values. `None` if the property is unknown.
fn targets(file: &File, pointer: &str, materials: &Materials, graph: &Graph) -> Result<Option<Vec<(Target, usize)>>> {
    let within = |array: &str| {
        let rest = pointer.strip_prefix(array)?;
        let (index, property) = rest.split_at(rest.find('/')?);
        Some((Whole(index.parse().ok()?), property))
    };
    let targets: Vec<(Target, usize)> = if UNUSED.iter().any(|unused| pointer.contains(unused)) {
        return Ok(Some(Vec::new()));
    } else if let Some((index, property)) = within("/nodes/") {
        let (node, morphs) = (index.0, element(&graph.state.nodes, "nodes", index)?.weights.len());
        match (property, property.strip_prefix("/weights/").and_then(|first| first.parse().ok())) {
            ("/translation", _) => vec![(Target::Translation(node), 3)],
            ("/rotation", _) => vec![(Target::Rotation(node), 4)],
            ("/scale", _) => vec![(Target::Scale(node), 3)],
            ("/weights", _) if morphs > 0 => vec![(Target::Weights { node, first: 0 }, morphs)],
            (_, Some(first)) if first < morphs => vec![(Target::Weights { node, first }, 1)],
            _ => Vec::new(),
        }
    } else if let Some((index, property)) = within("/cameras/") {
        element(&graph.state.projections, "cameras", index)?;
        let planes = matching(CLIPPING, property).map(|&(_, width, set)| (Target::Clipping(index.0, set), width));
        matching(LENS, property)
            .map(|&(_, width, set)| (Target::Projection(index.0, set), width))
            .chain(planes)
            .collect()
    } else if let Some((index, property)) = within("/extensions/KHR_lights_punctual/lights/") {
        element(&graph.state.lights, "lights", index)?;
        matching(LAMP, property).map(|&(_, width, set)| (Target::Light(index.0, set), width)).collect()
    } else if let Some((index, property)) = within("/materials/") {
        element(&file.document.materials, "materials", index)?;
        let Some(material) = materials.number(index.0) else { return Ok(Some(Vec::new())) };
        material_targets(material, property)
    } else {
        Vec::new()
    };
    Ok((!targets.is_empty()).then_some(targets))
}

fn matching<'a, T>(properties: &'a [Property<T>], pointer: &'a str) -> impl Iterator<Item = &'a Property<T>> {
    properties.iter().filter(move |property| property.0 == pointer)
}

fn material_targets(material: usize, pointer: &str) -> Vec<(Target, usize)> {
    let mut targets = Vec::new();
    for group in GROUPS {
        let Some(pointer) = pointer.strip_prefix(group.pointer) else { continue };
        targets
            .extend(matching(group.factors, pointer).map(|&(_, width, set)| (Target::Material(material, set), width)));
        for &(texture, slot) in group.textures {
            let parts = matching(UV_TRANSFORM, pointer.strip_prefix(texture).unwrap_or_default());
            targets.extend(parts.map(|&(_, width, set)| (Target::Texture(material, slot, set), width)));
        }
    }
    targets
}

fn curve_of(file: &File, clip: &Animation, index: Whole, read: &mut HashMap<usize, Arc<Curve>>) -> Result<Arc<Curve>> {
    if let Some(curve) = read.get(&index.0) {
        return Ok(curve.clone());
    }
    let curve = curve(file, element(&clip.samplers, "samplers", index)?).at(|| format!("samplers[{}]", index.0))?;
    Ok(read.entry(index.0).or_insert(Arc::new(curve)).clone())
}

fn curve(file: &File, sampler: &AnimationSampler) -> Result<Curve> {
    let (interpolation, per_key) = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => (Interpolation::Linear, 1),
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
        Some(other) => return Err(error!("interpolation is `{other}`, but must be LINEAR, STEP or CUBICSPLINE")),
    };
    let times = file.accessor(sampler.input, 1..=1)?.numbers()?;
    ensure!(!times.is_empty(), "it has no keys");
    ensure!(times.is_sorted(), "the times of its keys go backwards");
    let values = file.accessor(sampler.output, 1..=4)?.numbers()?;
    let (keys, numbers) = (times.len(), values.len());
    ensure!(numbers.is_multiple_of(keys * per_key), "{numbers} numbers cannot be shared among its {keys} keys");
    Ok(Curve { times, values, interpolation })
}
