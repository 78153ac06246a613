//! The tree of nodes, and its transforms at a time.

use std::collections::HashSet;

use glam::{Affine3A, Quat, Vec3};

use super::PunctualLight;
use super::animation::{Target, Track};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::{Camera, Clipping, Light, Material, Projection};

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub state: State,
    /// Every node, each after its parent.
    pub order: Vec<usize>,
    /// The nodes that are shown and have a name.
    pub node_names: Vec<(usize, String)>,
    pub parts: Vec<Part>,
    /// The name of each object.
    pub objects: Vec<String>,
    pub skins: Vec<Skin>,
    pub cameras: Vec<CameraNode>,
    /// A node, and the index in `state.lights` of the light on it.
    pub light_nodes: Vec<(usize, usize)>,
    /// One for each of `light_nodes`.
    pub light_names: Vec<String>,
    pub tracks: Vec<Track>,
    /// The times of the first and the last key.
    pub span: Option<[f32; 2]>,
}

/// What animation changes, apart from materials.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub nodes: Vec<Node>,
    pub projections: Vec<Projection>,
    /// One for each projection.
    pub clippings: Vec<Clipping>,
    pub lights: Vec<PunctualLight>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub parent: Option<usize>,
    /// Stands in for translation, rotation and scale until animation sets one of them. It may shear, which they cannot.
    pub matrix: Option<Affine3A>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    /// One for each morph target of the node's mesh.
    pub weights: Vec<f32>,
}

/// A mesh on a node.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub node: usize,
    /// From the mesh to the node.
    pub offset: Affine3A,
    pub mesh: u32,
    pub material: u32,
    pub object: u32,
    /// A skinned mesh follows its joints, and not its node.
    pub skin: Option<u32>,
}

/// Each joint's node, and the transform from the mesh to that node in the pose that the mesh was bound in.
pub type Skin = Vec<(usize, Affine3A)>;

/// A camera on a node.
#[derive(Clone, Debug)]
pub struct CameraNode {
    /// The node's and the camera's: users know it by either.
    pub names: [String; 2],
    pub node: usize,
    pub projection: usize,
}

/// A graph at one time.
pub struct Snapshot {
    /// The length in the world of one of the file's units.
    pub unit: f32,
    pub state: State,
    /// From each node to the world.
    pub world: Vec<Affine3A>,
}

impl Node {
    pub fn root(matrix: Affine3A) -> Node {
        let (translation, rotation, scale) = (Vec3::ZERO, Quat::IDENTITY, Vec3::ONE);
        Node { parent: None, matrix: Some(matrix), translation, rotation, scale, weights: Vec::new() }
    }

    fn local(&self) -> Affine3A {
        let parts = || Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation);
        self.matrix.unwrap_or_else(parts)
    }

    fn decomposed(&mut self) -> &mut Node {
        if let Some(matrix) = self.matrix.take() {
            (self.scale, self.rotation, self.translation) = matrix.to_scale_rotation_translation();
        }
        self
    }
}

impl State {
    fn apply(&mut self, track: &Track, seconds: f32, materials: &mut [Material]) {
        let value = || track.curve.at(seconds);
        match track.target {
            Target::Translation(node) => self.nodes[node].decomposed().translation = Vec3::from_slice(&value()),
            Target::Rotation(node) => self.nodes[node].decomposed().rotation = track.curve.rotation_at(seconds),
            Target::Scale(node) => self.nodes[node].decomposed().scale = Vec3::from_slice(&value()),
            Target::Weights { node, first } => {
                self.nodes[node].weights[first..][..track.curve.width()].copy_from_slice(&value());
            }
            Target::Projection(index, set) => set(&mut self.projections[index], &value()),
            Target::Clipping(index, set) => set(&mut self.clippings[index], &value()),
            Target::Light(index, set) => set(&mut self.lights[index], &value()),
            Target::Material(material, set) => {
                set(&mut materials[material], &value());
                materials[material].clamp();
            }
            Target::Texture(material, slot, set) => {
                if let Some(texture) = slot(&mut materials[material]) {
                    set(&mut texture.transform, &value());
                }
            }
        }
    }
}

impl Graph {
    /// Adds a node with no parent.
    pub fn add_root(&mut self, matrix: Affine3A) -> usize {
        let node = self.state.nodes.len();
        self.state.nodes.push(Node::root(matrix));
        self.order.push(node);
        node
    }

    /// Adds an object that stands still, made of meshes and their materials.
    pub fn add_object(&mut self, name: &str, matrix: Affine3A, surfaces: impl IntoIterator<Item = (u32, u32)>) {
        let (node, object) = (self.add_root(matrix), self.objects.len() as u32);
        self.objects.push(name.to_owned());
        let part = |(mesh, material)| Part { node, offset: Affine3A::IDENTITY, mesh, material, object, skin: None };
        self.parts.extend(surfaces.into_iter().map(part));
    }

    /// Sets what a track that never changes would, so that its target need not count as animated.
    pub fn add_track(&mut self, track: Track, materials: &mut [Material]) {
        let times = &track.curve.times;
        let (first, last) = (times[0], times[times.len() - 1]);
        self.span = Some(self.span.map_or([first, last], |[start, end]| [start.min(first), end.max(last)]));
        if track.curve.is_constant() {
            self.state.apply(&track, first, materials);
        } else {
            self.tracks.push(track);
        }
    }

    /// The graph at a time, under the transform `root`. It brings the materials that it animates to that time too.
    pub fn at(&self, seconds: f32, root: Affine3A, materials: &mut [Material]) -> Snapshot {
        self.evaluate(&self.tracks, seconds, root, materials)
    }

    /// As [`Graph::at`], without the materials.
    pub fn transforms_at(&self, seconds: f32, root: Affine3A) -> Snapshot {
        let is_spatial = |track: &&Track| !matches!(track.target, Target::Material(..) | Target::Texture(..));
        self.evaluate(self.tracks.iter().filter(is_spatial), seconds, root, &mut [])
    }

    fn evaluate<'a>(
        &self,
        tracks: impl IntoIterator<Item = &'a Track>,
        seconds: f32,
        root: Affine3A,
        materials: &mut [Material],
    ) -> Snapshot {
        let mut state = self.state.clone();
        for track in tracks {
            state.apply(track, seconds, materials);
        }
        let mut world = vec![root; state.nodes.len()];
        for &index in &self.order {
            let node = &state.nodes[index];
            world[index] = node.parent.map_or(root, |parent| world[parent]) * node.local();
        }
        Snapshot { unit: libm::cbrt(f64::from(root.matrix3.determinant()).abs()) as f32, state, world }
    }

    /// For each part, whether animation can move it or change its shape.
    pub fn animated_parts(&self) -> Vec<bool> {
        let mut moves = vec![false; self.state.nodes.len()];
        let mut morphs = moves.clone();
        for track in &self.tracks {
            match track.target {
                Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => moves[node] = true,
                Target::Weights { node, .. } => morphs[node] = true,
                Target::Projection(..)
                | Target::Clipping(..)
                | Target::Light(..)
                | Target::Material(..)
                | Target::Texture(..) => {}
            }
        }
        for &node in &self.order {
            moves[node] |= self.state.nodes[node].parent.is_some_and(|parent| moves[parent]);
        }
        let is_skin_moved: Vec<bool> =
            self.skins.iter().map(|skin| skin.iter().any(|&(joint, _)| moves[joint])).collect();
        let moved = |part: &Part| part.skin.map_or(moves[part.node], |skin| is_skin_moved[skin as usize]);
        self.parts.iter().map(|part| morphs[part.node] || moved(part)).collect()
    }

    /// Whether animation drives a joint or a morph target.
    pub fn deforms(&self) -> bool {
        let joints: HashSet<usize> = self.skins.iter().flatten().map(|&(joint, _)| joint).collect();
        self.tracks.iter().any(|track| match track.target {
            Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => joints.contains(&node),
            target => matches!(target, Target::Weights { .. }),
        })
    }

    /// For each skin, the node that its skeleton hangs from: the nearest above its first joint that is not a joint.
    pub fn skeleton_parents(&self) -> Vec<Option<usize>> {
        let parent = |skin: &Skin| {
            let joints: HashSet<usize> = skin.iter().map(|&(joint, _)| joint).collect();
            let first = skin.first().map(|&(joint, _)| joint);
            std::iter::successors(first, |&node| self.state.nodes[node].parent).find(|node| !joints.contains(node))
        };
        self.skins.iter().map(parent).collect()
    }

    pub fn lights<'a>(&'a self, now: &'a Snapshot) -> impl Iterator<Item = Light> + 'a {
        self.light_nodes.iter().map(|&(node, light)| now.state.lights[light].on(now.world[node]))
    }

    pub fn camera(&self, camera: usize, now: &Snapshot) -> Camera {
        let camera = &self.cameras[camera];
        let Clipping { near, far } = now.state.clippings[camera.projection];
        // An animated plane can overshoot.
        let near = (near * now.unit).clamp(0.0, MAX_COORDINATE);
        let clipping = Clipping { near, far: (far * now.unit).max(near) };
        Camera { clipping, ..Camera::on(now.world[camera.node], now.state.projections[camera.projection]) }
    }
}
