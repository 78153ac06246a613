//! Writing a pinned scene out as a manifest, and the glTF file, the export and the images that it names.

use std::fs;
use std::path::{Path, PathBuf};

use exr::prelude::{SpecificChannels, WritableImage};
use half::f16;
use image::{ImageBuffer, Luma, LumaA, Rgb, Rgba};
use serde_json::{Map, Value, json};

use super::shapes;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The exports that scripts/generate/make_pinned_*.py describe, file by file.
const EXPORTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/pinned_exports.rs"));

/// Sets the value at each JSON pointer, making what lies on the way. An index one past a list's end appends.
pub fn patched(mut document: Value, changes: Map<String, Value>) -> Value {
    for (pointer, value) in changes {
        let place = pointer.split('/').skip(1).fold(&mut document, |parent, key| match (key.parse(), parent) {
            (Ok(index), parent) => {
                if !parent.is_array() {
                    *parent = json!([]);
                }
                let list: &mut Vec<Value> = parent.as_array_mut().expect("it was just made one");
                list.resize(list.len().max(index + 1), Value::Null);
                &mut list[index]
            }
            (Err::<usize, _>(_), parent) => &mut parent[key],
        });
        *place = value;
    }
    document
}

/// Returns the manifest's path.
pub fn write(folder: &Path, gltf: &Value, manifest: &Map<String, Value>) -> Result<PathBuf> {
    let (mut gltf, mut arrays) = (gltf.clone(), Arrays::default());
    arrays.collect(&mut gltf)?;
    let nodes = gltf["nodes"].as_array().ok_or("the glTF has no nodes")?;
    let children: Vec<_> = nodes.iter().filter_map(|node| node["children"].as_array()).flatten().collect();
    let roots: Vec<_> = (0..nodes.len()).filter(|&node| !children.contains(&&json!(node))).collect();
    gltf["scenes"] = json!([{"nodes": roots}]);
    gltf["buffers"] = json!([{"uri": "scene.bin", "byteLength": arrays.bytes.len()}]);
    (gltf["bufferViews"], gltf["accessors"]) = (arrays.views.into(), arrays.accessors.into());
    fs::write(folder.join("scene.bin"), arrays.bytes)?;
    fs::write(folder.join("scene.gltf"), gltf.to_string())?;
    write_images(folder)?;
    for (name, bytes) in EXPORTS.iter().filter(|(name, _)| name.split('/').next() == manifest["scene"].as_str()) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().expect("it is in the folder"))?;
        fs::write(path, bytes)?;
    }
    let path = folder.join("job.json");
    fs::write(&path, serde_json::to_string(manifest)?)?;
    Ok(path)
}

/// The binary part of a glTF file.
#[derive(Default)]
struct Arrays {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Arrays {
    /// Replaces each array that scenes.yaml spells out or names with the index of an accessor.
    fn collect(&mut self, value: &mut Value) -> Result<()> {
        if let Some(rows) = value.get("rows") {
            *value = self.add(serde_json::from_value(rows.clone())?);
        } else if let Some((shape, attribute)) = value.as_str().and_then(|text| text.strip_prefix('=')?.split_once('.'))
        {
            let corners = shapes::by_name(shape).ok_or_else(|| format!("there is no shape `{shape}`"))?;
            let row = |corner: &shapes::Corner| match attribute {
                "position" => Ok(corner.position.to_array().to_vec()),
                "normal" => Ok(corner.normal.to_array().to_vec()),
                "uv" => Ok(corner.uv.to_array().to_vec()),
                "other_uv" => Ok(vec![3.0 * corner.uv.y - 1.0, 2.0 * corner.uv.x]),
                "colour" => Ok(vec![corner.uv.x, 0.8, corner.uv.y, 0.5 + 0.5 * corner.uv.x]),
                "bulge" => Ok(vec![corner.position.x * corner.uv.y, 0.0, 0.0]),
                _ => Err(format!("there is no attribute `{attribute}`")),
            };
            *value = self.add(corners.iter().map(row).collect::<std::result::Result<_, _>>()?);
        } else if let Some(list) = value.as_array_mut() {
            list.iter_mut().try_for_each(|item| self.collect(item))?;
        } else if let Some(map) = value.as_object_mut() {
            map.values_mut().try_for_each(|item| self.collect(item))?;
        }
        Ok(())
    }

    fn add(&mut self, rows: Vec<Vec<f32>>) -> Value {
        const FLOAT: u32 = 5126;
        let (index, start) = (self.accessors.len(), self.bytes.len());
        self.bytes.extend(rows.iter().flatten().flat_map(|number| number.to_le_bytes()));
        self.views.push(json!({"buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start}));
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][rows[0].len() - 1];
        self.accessors.push(json!({"bufferView": index, "componentType": FLOAT, "count": rows.len(), "type": kind}));
        json!(index)
    }
}

fn write_images(folder: &Path) -> Result<()> {
    // No two channels are alike, and no image is symmetric, so a swap or a flip changes the sums.
    let pattern =
        |x: u32, y: u32| [(37, 11, 60), (13, 59, 90), (71, 29, 20), (97, 53, 0)].map(|(a, b, c)| a * x + b * y + c);
    ImageBuffer::from_fn(7, 5, |x, y| Rgba(pattern(x, y).map(|code| code as u8))).save(folder.join("pattern.png"))?;
    ImageBuffer::from_fn(5, 6, |x, y| Rgba(pattern(x, y).map(|code| (code * 211) as u16)))
        .save(folder.join("deep.png"))?;
    let tilt = |x, y| Rgb([64 + pattern(x, y)[0] as u8 / 2, 64 + pattern(x, y)[1] as u8 / 2, 240]);
    ImageBuffer::from_fn(8, 8, tilt).save(folder.join("normal.png"))?;
    ImageBuffer::from_fn(5, 3, |x, y| Luma([pattern(x, y)[0] as u8])).save(folder.join("grey.png"))?;
    let grey_and_alpha = |x, y| LumaA([1, 3].map(|channel| (pattern(x, y)[channel] * 211) as u16));
    ImageBuffer::from_fn(3, 5, grey_and_alpha).save(folder.join("grey-alpha.png"))?;
    // Some are negative, some above 1, and the blues are subnormal.
    let halves = SpecificChannels::rgb(|at: exr::math::Vec2<usize>| {
        let [red, green, blue, _] = pattern(at.x() as u32, at.y() as u32).map(|code| code as f32);
        (f16::from_f32(red / 64.0 - 1.5), f16::from_f32(green / 256.0), f16::from_f32(blue / 16_777_216.0))
    });
    exr::prelude::Image::from_channels((5, 3), halves).write().non_parallel().to_file(folder.join("half.exr"))?;
    for (number, name) in [(1001, "pattern.png"), (1002, "half.exr"), (1011, "grey-alpha.png")] {
        fs::copy(folder.join(name), folder.join(format!("tile.{number}.tx")))?;
    }
    let sky =
        |x, y| Rgb(if (x, y) == (11, 2) { [60.0, 50.0, 30.0] } else { [0.25, x as f32 / 32.0, 1.0 - y as f32 / 8.0] });
    Ok(ImageBuffer::from_fn(16, 8, sky).save(folder.join("sky.hdr"))?)
}
