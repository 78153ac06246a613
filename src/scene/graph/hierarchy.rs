//! The tree of nodes, and its transforms at a time.

use std::collections::HashSet;

use glam::{Affine3A, DAffine3, DQuat, DVec3, Quat, Vec3};

use super::PunctualLight;
use super::animation::{Target, Track};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::precision::{Precision, about};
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
    pub matrix: Option<DAffine3>,
    pub translation: DVec3,
    /// As each precision normalises it. At the Earth's radius, the difference is half a metre.
    pub rotation: (Quat, DQuat),
    pub scale: DVec3,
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
    pub world: Vec<DAffine3>,
}

impl Node {
    fn root(matrix: DAffine3) -> Node {
        let (translation, rotation, scale) = (DVec3::ZERO, (Quat::IDENTITY, DQuat::IDENTITY), DVec3::ONE);
        Node { parent: None, matrix: Some(matrix), translation, rotation, scale, weights: Vec::new() }
    }

    /// From its space to its parent's.
    pub fn local(&self, precision: Precision) -> DAffine3 {
        let Node { scale, rotation, translation, .. } = *self;
        self.matrix.unwrap_or_else(|| match precision {
            Precision::Single => {
                Affine3A::from_scale_rotation_translation(scale.as_vec3(), rotation.0, translation.as_vec3())
                    .as_daffine3()
            }
            Precision::Double => DAffine3::from_scale_rotation_translation(scale, rotation.1, translation),
        })
    }

    fn decomposed(&mut self) -> &mut Node {
        if let Some(matrix) = self.matrix.take() {
            let (scale, rotation, _) = matrix.as_affine3a().to_scale_rotation_translation();
            (self.scale, self.translation) = (scale.as_dvec3(), matrix.translation);
            self.turn_to(rotation);
        }
        self
    }

    fn turn_to(&mut self, rotation: Quat) {
        self.rotation = (rotation, rotation.as_dquat().normalize());
    }
}

impl State {
    fn apply(&mut self, track: &Track, seconds: f32, precision: Precision, materials: &mut [Material]) {
        let value = || track.curve.at(seconds);
        match track.target {
            Target::Translation(node) => {
                self.nodes[node].decomposed().translation = match precision {
                    Precision::Single => Vec3::from_slice(&value()).as_dvec3(),
                    Precision::Double => track.curve.point_at(seconds),
                };
            }
            Target::Rotation(node) => self.nodes[node].decomposed().turn_to(track.curve.rotation_at(seconds)),
            Target::Scale(node) => self.nodes[node].decomposed().scale = Vec3::from_slice(&value()).as_dvec3(),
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
        self.state.nodes.push(Node::root(matrix.as_daffine3()));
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
            self.state.apply(&track, first, Precision::Single, materials);
        } else {
            self.tracks.push(track);
        }
    }

    /// The graph at a time, under the transform `root`. It brings the materials that it animates to that time too.
    pub fn at(&self, seconds: f32, root: DAffine3, precision: Precision, materials: &mut [Material]) -> Snapshot {
        self.evaluate(&self.tracks, seconds, root, precision, materials)
    }

    /// As [`Graph::at`], without the materials.
    pub fn transforms_at(&self, seconds: f32, root: DAffine3, precision: Precision) -> Snapshot {
        let is_spatial = |track: &&Track| !matches!(track.target, Target::Material(..) | Target::Texture(..));
        self.evaluate(self.tracks.iter().filter(is_spatial), seconds, root, precision, &mut [])
    }

    fn evaluate<'a>(
        &self,
        tracks: impl IntoIterator<Item = &'a Track>,
        seconds: f32,
        root: DAffine3,
        precision: Precision,
        materials: &mut [Material],
    ) -> Snapshot {
        let mut state = self.state.clone();
        for track in tracks {
            state.apply(track, seconds, precision, materials);
        }
        let mut world = vec![root; state.nodes.len()];
        for &index in &self.order {
            let node = &state.nodes[index];
            world[index] = precision.product(node.parent.map_or(root, |parent| world[parent]), node.local(precision));
        }
        Snapshot { unit: libm::cbrt(f64::from(root.as_affine3a().matrix3.determinant()).abs()) as f32, state, world }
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

    /// For each part, whether animation changes its shape, rather than only moving it whole.
    pub fn deforming_parts(&self) -> Vec<bool> {
        let (mut driven, mut morphed) = (HashSet::new(), HashSet::new());
        for track in &self.tracks {
            match track.target {
                Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => _ = driven.insert(node),
                Target::Weights { node, .. } => _ = morphed.insert(node),
                _ => {}
            }
        }
        // Nodes keep their places relative to each other if they have the same nearest animated node at or above them.
        let drivers = self.inherited(None, |node, above| driven.get(&node).or(above));
        let bends = |(skin, root): (&Skin, Option<&Node>)| {
            let of_skeleton = root.and_then(|root| drivers[root.parent?]);
            skin.iter().any(|&(joint, _)| drivers[joint] != of_skeleton)
        };
        let bends: Vec<bool> = self.skins.iter().zip(self.skeleton_roots()).map(bends).collect();
        let deforms = |part: &Part| morphed.contains(&part.node) || part.skin.is_some_and(|skin| bends[skin as usize]);
        self.parts.iter().map(deforms).collect()
    }

    /// For each skin, the top of its skeleton: the last joint on the way up from its first.
    pub fn skeleton_roots(&self) -> Vec<Option<&Node>> {
        let root = |skin: &Skin| {
            let joints: HashSet<usize> = skin.iter().map(|&(joint, _)| joint).collect();
            let upwards = std::iter::successors(skin.first().map(|it| it.0), |&node| self.state.nodes[node].parent);
            upwards.take_while(|node| joints.contains(node)).last().map(|node| &self.state.nodes[node])
        };
        self.skins.iter().map(root).collect()
    }

    /// For each node, `inherit` of its index and its parent's value, which for a root is `above`.
    pub fn inherited<T: Copy>(&self, above: T, inherit: impl Fn(usize, T) -> T) -> Vec<T> {
        let mut values = vec![above; self.state.nodes.len()];
        for &node in &self.order {
            values[node] = inherit(node, self.state.nodes[node].parent.map_or(above, |parent| values[parent]));
        }
        values
    }

    pub fn lights<'a>(&'a self, now: &'a Snapshot, origin: DVec3) -> impl Iterator<Item = Light> + 'a {
        self.light_nodes.iter().map(move |&(node, light)| now.state.lights[light].on(about(now.world[node], origin)))
    }

    pub fn camera(&self, camera: usize, now: &Snapshot, origin: DVec3) -> Camera {
        let camera = &self.cameras[camera];
        let Clipping { near, far } = now.state.clippings[camera.projection];
        // An animated plane can overshoot.
        let near = (near * now.unit).clamp(0.0, MAX_COORDINATE);
        let clipping = Clipping { near, far: (far * now.unit).max(near) };
        Camera {
            clipping,
            ..Camera::on(about(now.world[camera.node], origin), now.state.projections[camera.projection])
        }
    }
}
