//! The meshes that the shown nodes use, each read once, and the parts that place them.

use std::collections::{BTreeSet, HashMap};

use glam::{Affine3A, Mat4, Vec3};
use rayon::prelude::*;

use super::File;
use super::json::{Instancing, Whole, element};
use super::material::Materials;
use crate::scene::Notice;
use crate::scene::error::{Context, Result, ensure};
use crate::scene::graph::animation::rotation;
use crate::scene::graph::{Graph, Part, Skin};
use crate::scene::import::Library;
use crate::scene::limits::{check_instances, check_morphed_vertices, check_triangles};

/// A primitive that has been read.
pub struct Drawable {
    mesh: u32,
    material: u32,
    /// How many joints a skin must have for it.
    joints: usize,
}

/// The drawables of each mesh, by the file's index.
pub type Drawables = HashMap<usize, Vec<Drawable>>;

pub fn read_meshes(
    file: &File,
    shown: &[usize],
    variant: Option<Whole>,
    materials: &mut Materials,
    library: &mut Library,
) -> Result<Drawables> {
    let used: BTreeSet<usize> = shown.iter().filter_map(|&node| Some(file.document.nodes[node].mesh?.0)).collect();
    let (mut wanted, mut triangles, mut morphed) = (Vec::new(), library.triangles, 0);
    for mesh in used {
        for (index, primitive) in file.document.meshes[mesh].primitives.iter().enumerate() {
            if primitive.is_points_or_lines() {
                library.report(
                    Notice::Unsupported,
                    file.path,
                    "its points and lines have no surface, and are not drawn",
                );
                continue;
            }
            let place = format!("meshes[{mesh}].primitives[{index}]");
            triangles += file.declared_triangles(primitive).at(|| &place)?;
            check_triangles(triangles).at(|| &place)?;
            morphed += file.declared_vertices(primitive).at(|| &place)? * primitive.targets.len();
            check_morphed_vertices(morphed).at(|| &place)?;
            let mappings = &primitive.extensions.variants.mappings;
            let mapping = variant.and_then(|variant| mappings.iter().find(|each| each.variants.contains(&variant)));
            let material = mapping.map(|mapping| mapping.material).or(primitive.material);
            let (material, needs) = materials.get(file, material, library).at(|| &place)?;
            wanted.push((mesh, primitive, material, needs, place));
        }
    }
    let read = wanted
        .par_iter()
        .map(|(_, primitive, _, needs, _)| file.surface(primitive, needs).map(|surface| surface.clean(needs.tangents)));
    let mut drawables = Drawables::new();
    for (cleaned, (index, _, material, _, place)) in read.collect::<Vec<_>>().into_iter().zip(wanted) {
        let cleaned = cleaned.at(|| &place)?;
        let joints = cleaned.surface.rig.joints();
        if let Some(mesh) = library.add_mesh(cleaned, file.path, &place)? {
            drawables.entry(index).or_default().push(Drawable { mesh, material, joints });
        }
    }
    Ok(drawables)
}

pub fn place(file: &File, shown: &[usize], drawables: &Drawables, graph: &mut Graph) -> Result<()> {
    let document = file.document;
    for index in 0..document.skins.len() {
        graph.skins.push(skin(file, index).at(|| format!("skins[{index}]"))?);
    }
    let drawn = shown.iter().filter_map(|&node| Some((node, drawables.get(&document.nodes[node].mesh?.0)?)));
    let mut instances = 0;
    for (node, drawables) in drawn.clone() {
        let instancing = document.nodes[node].extensions.instancing.as_ref();
        instances += drawables.len() * instancing.map_or(1, |instancing| copies(file, instancing));
        check_instances(instances).at(|| format!("nodes[{node}]"))?;
    }
    for (node, drawables) in drawn {
        place_node(file, node, drawables, graph).at(|| format!("nodes[{node}]"))?;
    }
    Ok(())
}

fn place_node(file: &File, node: usize, drawables: &[Drawable], graph: &mut Graph) -> Result<()> {
    let json = &file.document.nodes[node];
    let mesh_name = json.mesh.map_or("", |mesh| &file.document.meshes[mesh.0].name);
    let name = [json.name.as_str(), mesh_name].into_iter().find(|name| !name.is_empty());
    let object = graph.objects.len() as u32;
    graph.objects.push(name.map_or_else(|| format!("node {node}"), str::to_owned));
    let offsets = match &json.extensions.instancing {
        Some(instancing) => offsets(file, instancing).at(|| "EXT_mesh_gpu_instancing")?,
        None => vec![Affine3A::IDENTITY],
    };
    for &Drawable { mesh, material, joints } in drawables {
        let skin = json.skin.filter(|_| joints > 0);
        if let Some(index) = skin {
            let has = element(&graph.skins, "skins", index)?.len();
            ensure!(joints <= has, "its mesh uses joint {}, but skins[{}] has only {has}", joints - 1, index.0);
        }
        let skin = skin.map(|skin| skin.0 as u32);
        graph.parts.extend(offsets.iter().map(|&offset| Part { node, offset, mesh, material, object, skin }));
    }
    Ok(())
}

fn skin(file: &File, index: usize) -> Result<Skin> {
    let json = &file.document.skins[index];
    let mut skin = Skin::new();
    for &joint in &json.joints {
        element(&file.document.nodes, "nodes", joint)?;
        skin.push((joint.0, Affine3A::IDENTITY));
    }
    if let Some(matrices) = json.inverse_bind_matrices {
        let matrices = file.accessor(matrices, 16..=16)?;
        let (joints, count) = (skin.len(), matrices.count);
        ensure!(count >= joints, "it has {joints} joints but only {count} inverse bind matrices");
        for ((_, bind), columns) in skin.iter_mut().zip(matrices.numbers()?.chunks_exact(16)) {
            *bind = Affine3A::from_mat4(Mat4::from_cols_slice(columns));
        }
    }
    Ok(skin)
}

/// Without reading any data.
fn copies(file: &File, instancing: &Instancing) -> usize {
    let accessors = instancing.attributes.values().filter_map(|index| file.document.accessors.get(index.0));
    accessors.map(|accessor| accessor.count.0).max().unwrap_or(1)
}

fn offsets(file: &File, instancing: &Instancing) -> Result<Vec<Affine3A>> {
    let count = copies(file, instancing);
    let read = |name: &str, default: &[f32]| match instancing.attributes.get(name) {
        Some(&index) => file.accessor(index, default.len()..=default.len())?.with_count(count)?.numbers(),
        None => Ok(default.repeat(count)),
    };
    let translations = read("TRANSLATION", &[0.0; 3]).at(|| "TRANSLATION")?;
    let rotations = read("ROTATION", &[0.0, 0.0, 0.0, 1.0]).at(|| "ROTATION")?;
    let scales = read("SCALE", &[1.0; 3]).at(|| "SCALE")?;
    let offset = |i: usize| {
        let (scale, translation) = (Vec3::from_slice(&scales[3 * i..]), Vec3::from_slice(&translations[3 * i..]));
        Affine3A::from_scale_rotation_translation(scale, rotation(&rotations[4 * i..]), translation)
    };
    Ok((0..count).map(offset).collect())
}
