//! A cage as the triangles of its subdivision surface, which are as small as the camera or the object asks.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use glam::{Affine3A, DVec3, Vec2, Vec3};

use crate::export::{self, AttributeData, AttributeKind, Domain, Frame, MeshData};
use crate::scene::error::{Result, ensure, error};
use crate::scene::exported::camera::view_among;
use crate::scene::limits::MAX_TRIANGLES;
use crate::scene::settings::{CameraSetting, Settings};
use crate::scene::{Camera, Projection};
use crate::subdivision::{self, Cage, Diced, DicingCamera, DicingProjection, Primvar, Rate, Rule, Scheme};

/// Of the host's memory, from dicing to packing. It only decides what is refused, and never the picture.
const BYTES_PER_TRIANGLE: usize = 400;

/// Where a cage is before the camera that it is diced for.
#[derive(Clone, Debug, PartialEq)]
pub struct DicingView {
    camera: DicingCamera,
    to_world: Affine3A,
}

impl Eq for DicingView {}

/// A frame has one for each mesh, so the mesh's index is hash enough.
impl Hash for DicingView {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl DicingView {
    /// By mesh, for the cages whose rate is in pixels. All copies of one share the dicing of the largest in the picture.
    pub fn of_each(frame: &Frame, rows: &[export::Instance], settings: &Settings) -> Result<HashMap<usize, Self>> {
        let is_by_pixel = |mesh: &export::Mesh| mesh.cage.as_ref().is_some_and(|cage| cage.space == "pixel");
        let mut views = HashMap::new();
        if !frame.meshes.iter().any(is_by_pixel) {
            return Ok(views);
        }
        let camera = dicing_camera(frame, settings)?;
        for row in rows.iter().filter(|row| row.matrix.is_finite()) {
            let Some(mesh) = frame.prototypes[row.prototype].mesh.filter(|&it| is_by_pixel(&frame.meshes[it])) else {
                continue;
            };
            let view = DicingView { camera, to_world: row.matrix };
            let middle = Vec3::from(frame.meshes[mesh].texture_space.location);
            if views.get(&mesh).is_none_or(|best: &Self| view.pixel_size(middle) < best.pixel_size(middle)) {
                views.insert(mesh, view);
            }
        }
        Ok(views)
    }

    /// In the object's own units, along its most stretched axis.
    fn pixel_size(&self, point: Vec3) -> f32 {
        let axes = self.to_world.matrix3;
        let scale = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        self.camera.pixel_size(self.to_world.transform_point3(point)) / scale
    }
}

fn dicing_camera(frame: &Frame, settings: &Settings) -> Result<DicingCamera> {
    let scene = &frame.settings.scene;
    let own = scene.text("cycles.dicing_camera").filter(|&name| frame.cameras.iter().any(|it| it.name == name));
    let camera = own.map_or_else(|| settings.camera.clone(), |name| CameraSetting::Named(name.into()));
    let (camera, ..) = view_among(frame, &frame.cameras, &Settings { camera, ..settings.clone() }, DVec3::ZERO)?;
    let Camera { position, right, up, forward, projection, shift, pixel_aspect, .. } = camera;
    let resolution = [settings.size.width, settings.size.height];
    let shape = Vec2::new(resolution[0] as f32 * pixel_aspect / resolution[1] as f32, 1.0);
    Ok(DicingCamera {
        to_world: Affine3A::from_cols(right.into(), up.into(), (-forward).into(), position.into()),
        projection: match projection {
            Projection::Perspective { .. } => DicingProjection::Perspective,
            Projection::Orthographic { .. } => DicingProjection::Orthographic,
            Projection::Panoramic(_) => DicingProjection::Panoramic,
        },
        view_min: (shift - shape) * projection.half_height(),
        view_max: (shift + shape) * projection.half_height(),
        resolution,
        offscreen_scale: scene.number("cycles.offscreen_dicing_scale").unwrap_or(1.0) as f32,
    })
}

/// Each triangle of the result has three corners of its own.
pub fn diced(frame: &Frame, cage: &export::Cage, data: MeshData, view: Option<&DicingView>) -> Result<MeshData> {
    let uv_rule = Rule::named(&cage.uv_rule).filter(|rule| !rule.is_by_point());
    let uv_rule = uv_rule.ok_or_else(|| error!("`{}` is no rule for subdividing UVs; export again", cage.uv_rule))?;
    let (by_face, mut carried): (Vec<_>, Vec<_>) =
        data.attributes.iter().cloned().partition(|attribute| attribute.domain == Domain::Face);
    let primvar = |attribute: &mut AttributeData| Primvar {
        rule: match (attribute.domain, attribute.kind) {
            (Domain::Corner, AttributeKind::Vector2) => uv_rule,
            (Domain::Corner, _) => Rule::CornerLinear,
            _ => Rule::PointLinear,
        },
        width: attribute.kind.width(),
        values: std::mem::take(&mut attribute.values),
    };
    let mut primvars: Vec<_> = carried.iter_mut().map(primvar).collect();
    primvars.extend((!data.undeformed.is_empty()).then(|| like_positions(&data.undeformed)));
    // Flat faces have no smooth normals of their own.
    let stored = data.normals.as_ref().filter(|it| cage.scheme == "linear" && it.domain == Domain::Point);
    primvars.extend(stored.map(|it| Primvar { rule: Rule::PointLinear, width: 3, values: it.values.clone() }));
    let Diced { positions, normals, triangles, triangle_faces, primvars } = dice(frame, cage, &data, view, primvars)?;

    let covers = |it: &AttributeData| it.values.len() >= cage.face_sizes.count * it.kind.width();
    ensure!(by_face.iter().all(covers), "an attribute lacks some of its faces; export again");
    let mut primvars = primvars.into_iter();
    let normals = stored.and_then(|_| primvars.next_back()).unwrap_or_else(|| bytemuck::cast_vec(normals));
    carried.iter_mut().zip(&mut primvars).for_each(|(attribute, values)| attribute.values = values);
    let faces = (cage.face_sizes.count, &data.triangle_faces[..], &triangle_faces[..]);
    // Even a flat surface keeps its normals, to be displaced along.
    let flat_triangles =
        if data.normals.is_some() { inherited(&data.flat_triangles, faces) } else { vec![1; triangles.len()] };
    Ok(MeshData {
        positions,
        triangles: (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect(),
        corner_verts: triangles.into_flattened(),
        triangle_materials: inherited(&data.triangle_materials, faces),
        flat_triangles,
        normals: Some(AttributeData {
            name: String::new(),
            domain: Domain::Point,
            kind: AttributeKind::Vector,
            values: normals,
        }),
        attributes: carried.into_iter().chain(by_face).collect(),
        undeformed: primvars.next().map_or_else(Vec::new, |values| bytemuck::cast_slice(&values).to_vec()),
        triangle_faces,
        ..MeshData::default()
    })
}

/// The points of `diced` when the cage's are at `positions`.
pub fn diced_pose(
    frame: &Frame,
    (record, cage): (&export::Mesh, &export::Cage),
    view: Option<&DicingView>,
    positions: &[Vec3],
) -> Result<Vec<Vec3>> {
    let diced = dice(frame, cage, &frame.read_mesh(record)?, view, vec![like_positions(positions)])?;
    Ok(bytemuck::cast_slice(&diced.primvars[0]).to_vec())
}

fn like_positions(points: &[Vec3]) -> Primvar {
    Primvar { rule: Rule::PointSmooth, width: 3, values: bytemuck::cast_slice(points).to_vec() }
}

/// From the cage's triangles to the diced ones, by way of their faces.
fn inherited<T: Copy + Default>(values: &[T], (faces, before, after): (usize, &[u32], &[u32])) -> Vec<T> {
    if values.is_empty() {
        return Vec::new();
    }
    let mut by_face = vec![T::default(); faces];
    for (&face, &value) in before.iter().zip(values) {
        by_face.get_mut(face as usize).into_iter().for_each(|own| *own = value);
    }
    after.iter().map(|&face| by_face[face as usize]).collect()
}

fn dice(
    frame: &Frame,
    record: &export::Cage,
    data: &MeshData,
    view: Option<&DicingView>,
    primvars: Vec<Primvar>,
) -> Result<Diced> {
    let arrays = &frame.arrays;
    let edges = arrays.read_optional::<[u32; 2]>(record.crease_edges.as_ref())?;
    let points = arrays.read_optional::<u32>(record.crease_points.as_ref())?;
    let cage = Cage {
        positions: data.positions.clone(),
        face_sizes: arrays.read(&record.face_sizes)?,
        corner_verts: data.corner_verts.clone(),
        edge_creases: edges.into_iter().zip(arrays.read_optional(record.edge_sharpness.as_ref())?).collect(),
        vertex_creases: points.into_iter().zip(arrays.read_optional(record.point_sharpness.as_ref())?).collect(),
        scheme: if record.scheme == "linear" { Scheme::Linear } else { Scheme::CatmullClark },
        keeps_corners: record.keeps_corners,
        primvars,
    };
    let edge_length = |point: Vec3| record.rate * view.map_or(1.0, |view| view.pixel_size(point));
    let rate = match view.is_none() && record.space == "pixel" {
        // No copy of it is drawn.
        true => Rate::Level(0),
        false => Rate::Adaptive { edge_length: &edge_length, most_level: record.most_level },
    };
    let memory = rustix::system::sysinfo();
    let room = memory.totalram as usize * memory.mem_unit as usize / BYTES_PER_TRIANGLE;
    subdivision::dice(&cage, &rate, room.min(MAX_TRIANGLES)).map_err(|cause| error!("{cause}"))
}
