//! glTF 2.0, as .gltf and .glb.
//!
//! Nothing that the document says is trusted: each index and length is checked where it is first followed, and an
//! error names the chain of elements that led there.

mod accessor;
mod census;
mod clips;
mod container;
mod draco;
mod file;
mod json;
mod material;
mod meshopt;
mod nodes;
mod parts;
mod primitive;
mod properties;

use std::path::Path;

use super::Library;
use crate::scene::Notice;
use crate::scene::error::{Result, ensure, error};
use crate::scene::graph::Graph;
use crate::scene::settings::{LightUnits, Selection};
use crate::scene::wildcard;
pub use census::count;
use file::{File, choose};
use json::{Document, Whole};

const BASISU: &str = "KHR_texture_basisu";
const IRIDESCENCE: &str = "KHR_materials_iridescence";

const EXTENSIONS: [&str; 23] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    IRIDESCENCE,
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    BASISU,
    "KHR_texture_transform",
];

/// Extensions that say nothing about the picture.
const METADATA: [&str; 5] =
    ["EXT_instance_features", "EXT_mesh_features", "EXT_structural_metadata", "KHR_xmp", "KHR_xmp_json_ld"];

pub fn read(
    path: &Path,
    bytes: &[u8],
    selection: &Selection,
    units: LightUnits,
    library: &mut Library,
) -> Result<Graph> {
    let (document, binary) = container::parse(bytes)?;
    check_support(&document, &selection.ignored_extensions, path, library)?;
    let mut graph = nodes::tree(&document)?;
    let shown = nodes::shown(&document, &graph, selection.scene.as_deref())?;
    let named = shown.iter().filter(|&&node| !document.nodes[node].name.is_empty());
    graph.node_names = named.map(|&node| (node, document.nodes[node].name.clone())).collect();
    let variants = document.extensions.variants.variants.iter().map(|variant| variant.name.as_str());
    let variant = selection.variant.as_deref().map(|name| choose("variant", name, variants).map(Whole)).transpose()?;

    let buffers = container::read_buffers(&document, binary, path, library)?;
    let [ignores_basisu, ignores_iridescence] =
        [BASISU, IRIDESCENCE].map(|extension| selection.ignored_extensions.iter().any(|name| name == extension));
    let file = File {
        path,
        document: &document,
        views: container::views(&document, &buffers)?,
        ignores_basisu,
        ignores_iridescence,
    };
    let mut materials = material::Materials::default();
    let drawables = parts::read_meshes(&file, &shown, variant, &mut materials, library)?;
    parts::place(&file, &shown, &drawables, &mut graph)?;
    nodes::add_cameras(&document, &shown, &mut graph)?;
    nodes::add_lights(&file, &shown, units, &mut graph, library)?;
    clips::add(&file, selection.clips.as_deref(), &materials, &mut graph, library)?;
    Ok(graph)
}

fn check_support(document: &Document, ignored: &[String], path: &Path, library: &mut Library) -> Result<()> {
    let version = &document.asset.version;
    ensure!(!version.is_empty(), "it has no `asset.version`, so it is not glTF");
    if !version.starts_with("2.") {
        return Err(container::wrong_version(version));
    }
    let is_unknown = |name: &&String| !EXTENSIONS.contains(&name.as_str());
    let is_ignored = |name: &String| ignored.iter().any(|pattern| wildcard::matches(pattern, name));
    if let Some(name) = document.extensions_required.iter().filter(is_unknown).find(|name| !is_ignored(name)) {
        let cure = format!("export it without, or set `ignore_extensions: {name}` to render it as if it had none");
        return Err(error!("it requires {name}, which is not supported; {cure}"));
    }
    for name in document.extensions_used.iter().chain(&document.extensions_required).filter(is_unknown) {
        let kind = if METADATA.contains(&name.as_str()) { Notice::Info } else { Notice::Unsupported };
        library.report(kind, path, format_args!("{name} is not supported, and is ignored"));
    }
    Ok(())
}
