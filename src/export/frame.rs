//! The record of one frame: everything that it shows, with its bulk left in arrays.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Application;
use super::arrays::{Array, Arrays, Scalar};
use super::error::{Fault, Result, check_indices, parse};
use super::header::{File, Notice, Settings};
use super::instances::{Instance, Instances};
use super::mesh::{Attribute, Mesh, MeshData};
use super::picture::{Image, Tile};
use super::rna::Rna;

/// What tells whether a frame is up to date.
#[derive(Clone, Debug, Deserialize)]
pub struct Summary {
    pub hash: String,
    pub files: Vec<File>,
    /// By name, those that it takes arrays from.
    pub packs: BTreeMap<String, IgnoredAny>,
}

/// Its indices are in range, and its arrays are of the right types and lengths.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub frame: i32,
    /// It gives its cameras, lights and materials their meaning.
    pub application: Application,
    /// Of all that it shows, wherever its files and arrays lie.
    pub hash: String,
    pub files: Vec<File>,
    pub notices: Vec<Notice>,
    pub settings: Settings,
    /// The active one, after marker cuts.
    pub camera: Option<usize>,
    pub cameras: Vec<Camera>,
    pub world: Option<Shaded>,
    pub materials: Vec<Shaded>,
    pub lights: Vec<Shaded>,
    pub images: Vec<Image>,
    pub meshes: Vec<Mesh>,
    pub objects: Vec<Object>,
    pub prototypes: Vec<Prototype>,
    /// The copies of meshes.
    pub instances: Instances,
    /// The copies of lights.
    pub lamps: Instances,
    /// What Attribute nodes of the type View Layer read.
    pub attributes: BTreeMap<String, [f32; 4]>,
    /// At even times from the shutter's opening to its closing, or none without motion blur.
    pub motion: Vec<Step>,
    /// A frame earlier and a frame later, or none.
    pub neighbours: Vec<Step>,
    #[serde(skip)]
    pub arrays: Arrays,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Camera {
    pub name: String,
    pub matrix_world: [f32; 16],
    pub data: Rna,
    /// Where the object or bone that it focuses on is.
    pub focus_point: Option<[f32; 3]>,
}

/// A material, a light or a world.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Shaded {
    pub name: String,
    /// It covers the images that the tree uses.
    pub hash: String,
    pub data: Rna,
    pub tree: Option<Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Object {
    pub name: String,
    /// The name of its topmost parent, or its own.
    pub root: String,
    pub data: Rna,
    /// By its own setting or its collection's.
    pub holdout: bool,
    pub indirect_only: bool,
    /// What Attribute nodes of the type Object read.
    pub attributes: BTreeMap<String, [f32; 4]>,
    /// The objects that it lights, and those that cast its shadows.
    pub receivers: Option<Links>,
    pub blockers: Option<Links>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Links {
    pub include: Vec<usize>,
    pub exclude: Vec<usize>,
    /// Whether only `include` takes part, which may be empty in this frame. Otherwise all but `exclude` do.
    pub includes_any: bool,
}

/// What an instance is a copy of: a mesh or a light, as an object shows it.
#[derive(Clone, Debug, Deserialize)]
pub struct Prototype {
    pub object: usize,
    pub mesh: Option<usize>,
    pub light: Option<usize>,
    /// By slot.
    #[serde(default)]
    pub materials: Vec<Option<usize>>,
    /// False only if its copies stand still throughout the shot.
    #[serde(default)]
    pub moves: bool,
    /// False only if its mesh, its slots, its visibility and the number of its copies are the same throughout the shot.
    #[serde(default)]
    pub changes: bool,
    /// False only if its mesh and its slots are the same throughout the shot.
    #[serde(default)]
    pub reshapes: bool,
}

/// Where things are at another time.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Step {
    /// In frames, from this one.
    pub time: f64,
    /// In the order of the frame's.
    pub cameras: Vec<Camera>,
    /// A matrix for each row of the frame's table, unless none differs.
    pub instances: Option<Array>,
    pub lamps: Option<Array>,
    /// Those that differ from the frame's and have its topology.
    pub meshes: Vec<MovedMesh>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct MovedMesh {
    pub mesh: usize,
    pub positions: Array,
    pub normals: Option<Attribute>,
}

impl Frame {
    pub fn from_json(record: Value, arrays: Arrays) -> Result<Frame> {
        let frame = Frame { arrays: arrays.clone(), ..parse(arrays.record(), record)? };
        frame.check().map_err(|fault| arrays.damaged(fault))?;
        Ok(frame)
    }

    pub fn read_mesh(&self, mesh: &Mesh) -> Result<MeshData> {
        mesh.read(&self.arrays)
    }

    /// `table` is `instances` or `lamps`.
    pub fn read_instances(&self, table: &Instances) -> Result<Vec<Instance>> {
        table.read(&self.arrays, self.prototypes.len(), self.objects.len())
    }

    fn check(&self) -> Fault {
        check_indices("camera", self.camera, self.cameras.len())?;
        for mesh in &self.meshes {
            mesh.check().map_err(|fault| format!("mesh `{}`: {fault}", mesh.name))?;
        }
        for image in &self.images {
            image.tiles.iter().try_for_each(Tile::check).map_err(|fault| format!("image `{}`: {fault}", image.name))?;
        }
        for links in self.objects.iter().flat_map(|object| [&object.receivers, &object.blockers]).flatten() {
            check_indices("object", links.include.iter().chain(&links.exclude).copied(), self.objects.len())?;
        }
        for prototype in &self.prototypes {
            check_indices("object", [prototype.object], self.objects.len())?;
            check_indices("mesh", prototype.mesh, self.meshes.len())?;
            check_indices("light", prototype.light, self.lights.len())?;
            check_indices("material", prototype.materials.iter().flatten().copied(), self.materials.len())?;
        }
        self.instances.check().map_err(|fault| format!("instances: {fault}"))?;
        self.lamps.check().map_err(|fault| format!("lamps: {fault}"))?;
        let mut steps = self.motion.iter().chain(&self.neighbours);
        steps.try_for_each(|step| self.check_step(step).map_err(|fault| format!("at time {}: {fault}", step.time)))
    }

    fn check_step(&self, step: &Step) -> Fault {
        if step.cameras.len() != self.cameras.len() {
            return Err(format!("it has {} cameras of the frame's {}", step.cameras.len(), self.cameras.len()));
        }
        for (name, moved, table) in
            [("instances", &step.instances, &self.instances), ("lamps", &step.lamps, &self.lamps)]
        {
            moved.as_ref().map_or(Ok(()), |moved| moved.check(name, Scalar::F32, 16, Some(table.count)))?;
        }
        for moved in &step.meshes {
            check_indices("mesh", [moved.mesh], self.meshes.len())?;
            let mesh = &self.meshes[moved.mesh];
            moved.positions.check("positions", Scalar::F32, 3, Some(mesh.positions.count))?;
            mesh.check_normals(moved.normals.as_ref())?;
        }
        Ok(())
    }
}
