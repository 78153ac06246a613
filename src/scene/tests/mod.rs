//! Scenes written to a temporary folder and loaded through their manifests.

mod animation;
pub mod changing;
mod formats;
mod fuzz;
mod gltf;
mod images;
mod refusals;
mod staging;
mod udim;

use std::fs;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use glam::Vec3;
use serde_json::{Value, json};

use super::model::precision::about;
use super::source::Inputs;
use super::{Camera, FrameMetadata, Instance, Notice, Projection, Scene, StagedScene};
use crate::job::{self, Job, Overrides};

impl StagedScene {
    fn at(&self, seconds: f64) -> Scene {
        self.scene_at(seconds).unwrap()
    }

    fn inputs(&self) -> Arc<Inputs> {
        self.metadata_at(0.0).unwrap().inputs
    }
}

/// Of a frame with nothing in it, seen from the origin.
pub fn empty_metadata() -> FrameMetadata {
    let camera = |_| Camera::on(glam::Affine3A::IDENTITY, Projection::perspective(1.0));
    FrameMetadata {
        inputs: Arc::default(),
        names: Arc::default(),
        origin: glam::DVec3::ZERO,
        camera: Arc::new(camera),
        view: None,
    }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::Builder::new().prefix("100% scene ").tempdir().unwrap())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn job(&self, manifest: &str) -> Result<Job, String> {
        self.write("job.yaml", manifest);
        let job = job::load(&self.0.path().join("job.yaml"), &Overrides::default());
        job.map_err(|error| self.shorten(error))?.resolve_frames().map_err(|error| self.shorten(error))
    }

    fn load(&self, manifest: &str) -> Result<StagedScene, String> {
        self.job(manifest)?.load_scene().map_err(|error| self.shorten(error))
    }

    fn shorten(&self, message: impl ToString) -> String {
        message.to_string().replace(&format!("{}/", self.0.path().display()), "")
    }
}

fn load_file(name: &str, content: impl AsRef<[u8]>) -> Result<StagedScene, String> {
    Folder::new().write(name, content).load(&format!("scene: {name}"))
}

/// An RGBA image one texel high.
fn picture(texels: &[[u8; 4]], format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let image = image::RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    image::DynamicImage::from(image).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    picture(texels, image::ImageFormat::Png)
}

fn bitmap(scene: &StagedScene, image: u32) -> super::Bitmap {
    match &*scene.at(0.0).images[image as usize] {
        super::Tiled::Single(bitmap) => bitmap.clone(),
        super::Tiled::Udim(_) => panic!("it is a set"),
    }
}

/// A glTF document under construction.
#[derive(Clone)]
pub struct Gltf {
    json: Value,
    data: Vec<u8>,
}

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
pub const PRIMITIVE: &str = "/meshes/0/primitives/0";

impl Gltf {
    /// Node 0 shows mesh 0, which is these corners with material 0.
    fn of(positions: &[[f32; 3]]) -> Gltf {
        let json = json!({
            "asset": {"version": "2.0"},
            "nodes": [{"name": "Thing", "mesh": 0}],
            "meshes": [{"primitives": [{"material": 0}]}],
            "materials": [{"name": "Paint"}],
        });
        Gltf { json, data: Vec::new() }.attribute("POSITION", positions)
    }

    pub fn triangle() -> Gltf {
        Gltf::of(&TRIANGLE)
    }

    /// Makes whatever objects and arrays the pointer goes through.
    pub fn set(mut self, pointer: &str, value: impl Into<Value>) -> Gltf {
        let mut place = &mut self.json;
        for step in pointer.split('/').skip(1) {
            place = match step.parse::<usize>() {
                Ok(index) => {
                    let mut items = place.as_array().cloned().unwrap_or_default();
                    items.resize(items.len().max(index + 1), json!({}));
                    *place = items.into();
                    &mut place[index]
                }
                Err(_) => &mut place[step],
            };
        }
        *place = value.into();
        self
    }

    fn push(&mut self, array: &str, element: Value) -> usize {
        let mut items = self.json[array].as_array().cloned().unwrap_or_default();
        items.push(element);
        self.json[array] = items.as_slice().into();
        items.len() - 1
    }

    fn view<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        let (offset, bytes) = (self.data.len(), bytemuck::cast_slice::<T, u8>(values));
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()}))
    }

    fn accessor<T: bytemuck::Pod, const N: usize>(&mut self, rows: &[[T; N]]) -> usize {
        let code = [("i8", 5120), ("u8", 5121), ("i16", 5122), ("u16", 5123), ("u32", 5125), ("f32", 5126)];
        let code = code.iter().find(|(name, _)| *name == std::any::type_name::<T>()).unwrap().1;
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(rows);
        self.push("accessors", json!({"bufferView": view, "componentType": code, "type": kind, "count": rows.len()}))
    }

    /// Points at a new accessor.
    pub fn array<T: bytemuck::Pod, const N: usize>(mut self, pointer: &str, rows: &[[T; N]]) -> Gltf {
        let accessor = self.accessor(rows);
        self.set(pointer, accessor)
    }

    fn attribute<T: bytemuck::Pod, const N: usize>(self, name: &str, rows: &[[T; N]]) -> Gltf {
        self.array(&format!("{PRIMITIVE}/attributes/{name}"), rows)
    }

    /// A reference at `pointer` to a new texture with its own image.
    fn texture(mut self, pointer: &str, image: &[u8]) -> Gltf {
        let view = self.view(image);
        let source = self.push("images", json!({"bufferView": view}));
        let index = self.push("textures", json!({"source": source}));
        self.set(&format!("{pointer}/index"), index)
    }

    /// A clip of its own that takes what `pointer` names from one value at 0 s to another at 2 s.
    pub fn animate<const N: usize>(mut self, pointer: &str, from: [f32; N], to: [f32; N]) -> Gltf {
        let sampler = json!({"input": self.accessor(&[[0.0_f32], [2.0]]), "output": self.accessor(&[from, to])});
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        self.push("animations", json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}));
        self
    }

    pub fn text(&self) -> String {
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.data));
        self.document(json!({"uri": uri, "byteLength": self.data.len()}))
    }

    /// With a second buffer, for compressed views to stand in.
    fn document(&self, buffer: Value) -> String {
        self.clone().set("/buffers", json!([buffer, {"byteLength": 1000}])).json.to_string()
    }

    fn glb(&self) -> Vec<u8> {
        let text = self.document(json!({"byteLength": self.data.len()}));
        let word = |value: usize| (value as u32).to_le_bytes();
        let (header, total) = ([*b"glTF", word(2)].concat(), 28 + text.len() + self.data.len());
        let chunks = [&word(text.len())[..], b"JSON", text.as_bytes(), &word(self.data.len()), b"BIN\0", &self.data];
        [header, word(total).into(), chunks.concat()].concat()
    }

    fn load_with(&self, keys: &str) -> Result<StagedScene, String> {
        Folder::new().write("a.gltf", self.text()).load(&format!("scene: a.gltf\n{keys}"))
    }

    fn scene(&self) -> StagedScene {
        self.load_with("").unwrap()
    }
}

/// The corners of every triangle in the world.
fn triangles(scene: &StagedScene, seconds: f64) -> Vec<[[f32; 3]; 3]> {
    let scene = &scene.at(seconds);
    let of = |instance: &Instance| {
        let mesh = instance.geometry(scene);
        let place =
            |corner: Vec3| about(instance.transform.as_daffine3(), -scene.origin).transform_point3(corner).to_array();
        mesh.triangles.iter().map(|&triangle| mesh.corners(triangle).map(place)).collect::<Vec<_>>()
    };
    scene.instances.iter().flat_map(of).collect()
}

fn warnings(scene: &StagedScene) -> Vec<&str> {
    scene.summary().notices.iter().filter(|notice| !matches!(notice, Notice::Info(_))).map(Notice::message).collect()
}

#[track_caller]
fn assert_near(found: impl Into<Vec3>, expected: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected.into(), 1e-4), "{found} is not {expected:?}");
}

#[track_caller]
fn assert_refused<T>(result: Result<T, String>, parts: &[&str]) {
    let Err(message) = result else { panic!("it was accepted, and not refused with {parts:?}") };
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}
