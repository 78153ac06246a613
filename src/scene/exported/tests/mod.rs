//! Frames that are made in memory, staged and packed as an export's are.

mod conversion;
mod reuse;

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec3};
use serde_json::{Value, json};

use super::Frames;
use crate::export::{Arrays, Frame, Scalar};
use crate::job::Job;
use crate::scene::tests::Folder;
use crate::scene::{self, StagedScene};

/// A frame's record as it is put together. Each object has one mesh, one prototype and one copy.
struct Draft {
    record: Value,
    arrays: Arrays,
    matrices: Vec<[f32; 16]>,
}

const SQUARE: [Vec3; 4] = [Vec3::ZERO, Vec3::X, Vec3::new(1.0, 1.0, 0.0), Vec3::Y];

fn rows(transform: Affine3A) -> [f32; 16] {
    Mat4::from(transform).transpose().to_cols_array()
}

/// It emits this output of a node of this type.
fn showing(name: &str, kind: &str, output: &str) -> Value {
    let source = json!({"name": "Source", "type": kind, "outputs": [{"identifier": output, "type": "VECTOR"}]});
    let surface = json!({"identifier": "Surface", "type": "SHADER", "link": [0, 0]});
    let nodes = json!([source, {"name": "Output", "type": "ShaderNodeOutputMaterial", "inputs": [surface]}]);
    json!({"name": name, "hash": name, "tree": {"nodes": nodes, "output": 1}})
}

impl Draft {
    fn new() -> Draft {
        let materials =
            [showing("Places", "ShaderNodeTexCoord", "Generated"), showing("Odd", "ShaderNodeScript", "Out")];
        let record = json!({"materials": materials, "meshes": [], "objects": [], "prototypes": []});
        Draft { record, arrays: Arrays::default(), matrices: Vec::new() }
    }

    fn array<T: bytemuck::Pod>(&mut self, values: &[T], scalar: Scalar) -> Value {
        json!(self.arrays.add(values, scalar, size_of::<T>() / 4))
    }

    /// A fan of triangles over `points`. The keys of `prototype` are added to its own.
    fn object(mut self, name: &str, points: &[Vec3], transform: Affine3A, mut prototype: Value) -> Draft {
        let (index, count) = (self.matrices.len(), points.len() as u32);
        let mesh = json!({
            "name": name,
            "hash": name,
            "positions": self.array(points, Scalar::F32),
            "corner_verts": self.array(&Vec::from_iter(0..count), Scalar::U32),
            "triangles": self.array(&Vec::from_iter((2..count).map(|last| [0, last - 1, last])), Scalar::U32),
        });
        (prototype["object"], prototype["mesh"]) = (index.into(), index.into());
        for (list, item) in [("meshes", mesh), ("objects", json!({"name": name})), ("prototypes", prototype)] {
            self.record[list].as_array_mut().unwrap().push(item);
        }
        self.matrices.push(rows(transform));
        self
    }

    fn finish(mut self, number: i32) -> Result<Frame, scene::Error> {
        let (count, matrices) = (self.matrices.len(), self.matrices.clone());
        let prototypes = self.array(&Vec::from_iter(0..count as u32), Scalar::U32);
        let matrices = self.array(&matrices, Scalar::F32);
        self.record["instances"] = json!({"count": count, "prototype": prototypes, "matrix": matrices});
        self.record["frame"] = number.into();
        Ok(Frame::from_json(self.record, self.arrays)?)
    }
}

struct Drafts<F>(F);

impl<F: Fn(i32) -> Draft + Send + Sync> Frames for Drafts<F> {
    fn frame(&self, number: i32) -> Result<Arc<Frame>, scene::Error> {
        self.0(number).finish(number).map(Arc::new)
    }

    fn first(&self) -> i32 {
        1
    }

    fn version(&self) -> [u32; 2] {
        [5, 0]
    }

    fn dependencies(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// Frame N is at N seconds.
fn stage(keys: &str, draft: impl Fn(i32) -> Draft + Send + Sync + 'static) -> Result<(Job, StagedScene), String> {
    let camera = "camera: {position: [0, 0, 9], look_at: [0, 0, 0], up: [0, 1, 0]}";
    let job = Folder::new().write("a.gltf", "{}").job(&format!("scene: a.gltf\nfps: 1\n{camera}\n{keys}"))?;
    let staged = scene::load_exported(Box::new(Drafts(draft)), job.scene_settings()).map_err(|error| error.0)?;
    Ok((job, staged))
}
