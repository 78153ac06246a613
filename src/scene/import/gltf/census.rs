//! Counts what glTF files declare, before any is loaded.
//!
//! A parsed document takes many times the room of its text, so this keeps a few bytes of each node and primitive. It
//! passes over whatever it cannot make out, which the reader then explains.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;

use super::file::choose;
use super::json::Whole;
use crate::scene::error::{Context, Result};
use crate::scene::import::files;
use crate::scene::limits::Totals;
use crate::scene::settings::{SceneFile, Selection};

/// The modes below it are points and lines.
const TRIANGLES: u8 = 4;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Census {
    scene: usize,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    accessors: Vec<Accessor>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Scene {
    name: String,
    nodes: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(from = "WrittenNode")]
struct Node {
    mesh: Option<u32>,
    /// Only for one that has children or is instanced.
    more: Option<Box<WrittenNode>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenNode {
    mesh: Option<u32>,
    children: Vec<u32>,
    extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
}

#[derive(Deserialize)]
struct Instancing {
    attributes: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
struct Mesh {
    primitives: Box<[Primitive]>,
}

#[derive(Deserialize)]
struct Primitive {
    material: Option<u32>,
    mode: Option<u8>,
}

#[derive(Deserialize)]
struct Accessor {
    count: Whole,
}

impl From<WrittenNode> for Node {
    fn from(node: WrittenNode) -> Node {
        let has_more = !node.children.is_empty() || node.extensions.instancing.is_some();
        Node { mesh: node.mesh, more: has_more.then(|| Box::new(node)) }
    }
}

/// Refuses the file if it takes a total over its limit.
pub fn count(file: &SceneFile, placements: usize, totals: &mut Totals) -> Result<()> {
    let Some(census) = Census::of(&file.path) else { return Ok(()) };
    let (mut surfaces, mut materials) = (vec![None; census.meshes.len()], HashSet::new());
    let shown = census.nodes.iter().enumerate().zip(census.shown(&file.selection)).filter(|(_, is_shown)| *is_shown);
    for ((index, node), _) in shown {
        let Some(mesh) = node.mesh.map(|mesh| mesh as usize).filter(|&mesh| mesh < surfaces.len()) else {
            continue;
        };
        let surfaces: usize = *surfaces[mesh].get_or_insert_with(|| {
            let drawn = census.meshes[mesh].primitives.iter().filter(|it| it.mode.is_none_or(|it| it >= TRIANGLES));
            materials.extend(drawn.clone().map(|primitive| primitive.material));
            drawn.count()
        });
        let instances = surfaces.saturating_mul(census.copies(node)).saturating_mul(placements);
        totals.add_instances(instances).at(|| format!("nodes[{index}]"))?;
    }
    // A variant has other materials, which may be fewer.
    totals.add_materials(if file.selection.variant.is_none() { materials.len() } else { 0 })
}

impl Census {
    fn of(path: &Path) -> Option<Census> {
        let text = path.is_file().then(|| json_of(path).ok())??;
        // What follows the document may be a chunk's padding.
        Census::deserialize(&mut serde_json::Deserializer::from_slice(files::without_bom(&text))).ok()
    }

    /// For each node.
    fn shown(&self, selection: &Selection) -> Vec<bool> {
        let names = self.scenes.iter().map(|scene| scene.name.as_str());
        let scene = selection.scene.as_ref().map_or(Some(self.scene), |name| choose("scene", name, names).ok());
        let mut is_shown = vec![self.scenes.is_empty(); self.nodes.len()];
        let mut pending: Vec<&[u32]> = scene.and_then(|it| Some(&self.scenes.get(it)?.nodes[..])).into_iter().collect();
        while let Some(nodes) = pending.pop() {
            for node in nodes.iter().map(|&node| node as usize).filter(|&node| node < self.nodes.len()) {
                if !std::mem::replace(&mut is_shown[node], true) {
                    pending.extend(self.nodes[node].more.as_ref().map(|more| &more.children[..]));
                }
            }
        }
        is_shown
    }

    fn copies(&self, node: &Node) -> usize {
        let instancing = node.more.iter().flat_map(|more| &more.extensions.instancing);
        let accessors = instancing.flat_map(|it| it.attributes.values()).filter_map(|&index| self.accessors.get(index));
        accessors.map(|accessor| accessor.count.0).max().unwrap_or(1)
    }
}

/// All of a .gltf file, or the first chunk of a GLB.
fn json_of(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut text) = (File::open(path)?, Vec::new());
    (&mut file).take(20).read_to_end(&mut text)?;
    if let [b'g', b'l', b'T', b'F', .., a, b, c, d, b'J', b'S', b'O', b'N'] = text[..] {
        text.clear();
        file.take(u32::from_le_bytes([a, b, c, d]).into()).read_to_end(&mut text)?;
    } else {
        file.read_to_end(&mut text)?;
    }
    Ok(text)
}
