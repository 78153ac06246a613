//! The node tree, with its cameras and lights.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::{Affine3A, DAffine3, DMat4, DQuat, DVec3, DVec4, Vec3};

use super::json::{self, Document, LightKind, Whole, doubles, element, floats};
use super::{File, choose};
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::graph::animation::rotation;
use crate::scene::graph::{CameraNode, Graph, Node};
use crate::scene::graph::{PunctualKind, PunctualLight};
use crate::scene::import::Library;
use crate::scene::settings::LightUnits;
use crate::scene::{Clipping, Notice, Projection};

const LUMENS_PER_WATT: f32 = 683.0;

/// Every node of the document, since a joint need not be in the scene that is shown.
pub fn tree(document: &Document) -> Result<Graph> {
    let node = |(index, json)| node(document, json).at(|| format!("nodes[{index}]"));
    let mut nodes = document.nodes.iter().enumerate().map(node).collect::<Result<Vec<Node>>>()?;
    for (parent, json) in document.nodes.iter().enumerate() {
        for &child in &json.children {
            element(&nodes, "nodes", child).at(|| format!("nodes[{parent}].children"))?;
            if let Some(other) = nodes[child.0].parent.replace(parent) {
                let twice = format!("nodes[{}] is a child of both nodes[{other}] and nodes[{parent}]", child.0);
                return Err(error!("{twice}, but nodes must form a tree, with no cycle"));
            }
        }
    }
    let mut order: Vec<usize> = (0..nodes.len()).filter(|&node| nodes[node].parent.is_none()).collect();
    let mut visited = 0;
    while let Some(&node) = order.get(visited) {
        order.extend(document.nodes[node].children.iter().map(|child| child.0));
        visited += 1;
    }
    if order.len() < nodes.len() {
        order.sort_unstable();
        let stray = (0..).find(|&node| order.get(node) != Some(&node)).unwrap_or_default();
        // Going up from a node that no root reaches ends up in the cycle.
        let looped = (0..nodes.len()).fold(stray, |node, _| nodes[node].parent.unwrap_or(node));
        return Err(error!("nodes[{looped}] is its own ancestor, but nodes must form a tree, with no cycle"));
    }
    let mut graph = Graph { order, ..Graph::default() };
    graph.state.nodes = nodes;
    Ok(graph)
}

fn node(document: &Document, json: &json::Node) -> Result<Node> {
    let mut weights = Vec::new();
    if let Some(mesh) = json.mesh {
        let mesh = element(&document.meshes, "meshes", mesh)?;
        weights.extend(json.weights.as_ref().unwrap_or(&mesh.weights).iter().map(|weight| weight.0));
        weights.resize(mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0), 0.0);
    }
    let matrix = json.matrix.map(|matrix| DAffine3::from_mat4(DMat4::from_cols_array(&doubles(matrix))));
    let xyzw = json.rotation.map_or(DVec4::W, |numbers| doubles(numbers).into());
    Ok(Node {
        parent: None,
        // Some writers put an identity matrix beside the parts that they mean.
        matrix: matrix.filter(|matrix| matrix.as_affine3a() != Affine3A::IDENTITY),
        translation: json.translation.map_or(DVec3::ZERO, |numbers| doubles(numbers).into()),
        rotation: (rotation(&xyzw.as_vec4().to_array()), DQuat::from_vec4(xyzw.normalize_or(DVec4::W))),
        scale: json.scale.map_or(DVec3::ONE, |numbers| doubles(numbers).into()),
        weights,
    })
}

/// The nodes of the scene that was chosen, else of the default one. A document without scenes shows every node.
pub fn shown(document: &Document, graph: &Graph, chosen: Option<&str>) -> Result<Vec<usize>> {
    let names = document.scenes.iter().map(|scene| scene.name.as_str());
    let index = chosen.map(|name| choose("scene", name, names)).transpose()?.or(document.scene.map(|scene| scene.0));
    let mut is_shown = vec![document.scenes.is_empty(); document.nodes.len()];
    if !document.scenes.is_empty() {
        let index = index.unwrap_or(0);
        for &root in &element(&document.scenes, "scenes", Whole(index)).at(|| "scene")?.nodes {
            element(&is_shown, "nodes", root).at(|| format!("scenes[{index}]"))?;
            is_shown[root.0] = true;
        }
    }
    for &node in &graph.order {
        is_shown[node] |= graph.state.nodes[node].parent.is_some_and(|parent| is_shown[parent]);
    }
    Ok((0..is_shown.len()).filter(|&node| is_shown[node]).collect())
}

pub fn add_cameras(document: &Document, shown: &[usize], graph: &mut Graph) -> Result<()> {
    for (index, camera) in document.cameras.iter().enumerate() {
        graph.state.projections.push(projection(camera).at(|| format!("cameras[{index}]"))?);
        graph.state.clippings.push(clipping(camera));
    }
    for &node in shown {
        let json = &document.nodes[node];
        if let Some(lens) = json.camera {
            let camera = element(&document.cameras, "cameras", lens).at(|| format!("nodes[{node}]"))?;
            graph.cameras.push(CameraNode {
                names: [json.name.clone(), camera.name.clone()],
                node,
                projection: lens.0,
            });
        }
    }
    Ok(())
}

fn clipping(camera: &json::Camera) -> Clipping {
    let perspective = camera.perspective.as_ref().map(|it| [it.znear, it.zfar]);
    let planes = perspective.or(camera.orthographic.as_ref().map(|it| [it.znear, it.zfar])).unwrap_or_default();
    let near = planes[0].map_or(0.0, |near| near.0);
    // Some writers put 0 for a far plane that is not there.
    Clipping { near, far: planes[1].map(|far| far.0).filter(|&far| far > near).unwrap_or(f32::INFINITY) }
}

fn projection(camera: &json::Camera) -> Result<Projection> {
    if let Some(json::Perspective { yfov, .. }) = camera.perspective {
        ensure!(yfov.0 > 0.0 && yfov.0 < PI, "yfov is {}, but must be between 0 and π, in radians", yfov.0);
        return Ok(Projection::perspective(yfov.0));
    }
    let ymag = camera.orthographic.as_ref().ok_or_else(|| error!("it is neither perspective nor orthographic"))?.ymag;
    ensure!(ymag.0 != 0.0, "ymag is 0, so it sees nothing");
    Ok(Projection::orthographic(ymag.0))
}

pub fn add_lights(
    file: &File,
    shown: &[usize],
    units: LightUnits,
    graph: &mut Graph,
    library: &mut Library,
) -> Result<()> {
    let document = file.document;
    let lights = &document.extensions.punctual.lights;
    for &node in shown {
        if let Some(json::NodeLight { light }) = document.nodes[node].extensions.punctual {
            element(lights, "lights", light).at(|| format!("nodes[{node}]"))?;
            graph.light_nodes.push((node, light.0));
            let name = &document.nodes[node].name;
            graph.light_names.push(if name.is_empty() { format!("node {node}") } else { name.clone() });
        }
    }
    let is_photometric = match units {
        LightUnits::Auto => file.is_from_blender(),
        given => given == LightUnits::Photometric,
    };
    if units == LightUnits::Auto && !graph.light_nodes.is_empty() {
        let (taken, why, other) = match is_photometric {
            true => ("photometric", "Blender wrote it", "dark, set `light_units: unitless`"),
            false => ("unitless", "Blender did not write it", "bright, set `light_units: photometric`"),
        };
        let file = file.path.display();
        library.notify(Notice::Info(format!("{file}: its lights are read as {taken}, since {why}; if too {other}")));
    }
    let punctual = |light: &json::Light| PunctualLight {
        kind: match light.kind {
            LightKind::Directional => PunctualKind::Sun,
            LightKind::Point => PunctualKind::Point,
            LightKind::Spot => PunctualKind::Spot,
        },
        color: light.color.map_or(Vec3::ONE, |reals| floats(reals).into()),
        radius: 0.0,
        intensity: light.intensity.map_or(1.0, |real| real.0),
        unit: if is_photometric { 1.0 / LUMENS_PER_WATT } else { 1.0 },
        cone: [
            light.spot.inner_cone_angle.map_or(0.0, |real| real.0),
            light.spot.outer_cone_angle.map_or(FRAC_PI_4, |real| real.0),
        ],
    };
    graph.state.lights = lights.iter().map(punctual).collect();
    Ok(())
}
