//! Primitives compressed with `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointIndex};

use super::accessor::{Accessor, Component};
use super::json::Whole;
use crate::scene::error::{Context, Result, error};

pub struct Decoded(draco_core::Mesh);

impl Decoded {
    /// `triangles` is how many the document declares, which has been checked against the limits.
    pub fn new(packed: &[u8], triangles: usize) -> Result<Decoded> {
        // Writers count before the encoder has had its say, so the stream is only held to the same order of size.
        let faces = 2 * triangles as u64 + 1024;
        let limits = DecodeLimits::default().with_max_faces(faces).with_max_decoded_bytes(faces * 1024);
        let mut mesh = draco_core::Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh);
        decoded.at(|| "its Draco data is damaged")?;
        Ok(Decoded(mesh))
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.0.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    pub fn attribute(&self, Whole(id): Whole, normalized: bool) -> Result<Accessor<'static>> {
        let attribute = u32::try_from(id).ok().and_then(|id| self.0.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| error!("its Draco data has no attribute {id}"))?;
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Uint32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => return Err(error!("Draco attribute {id} is {other:?}, which glTF does not allow")),
        };
        let width = usize::from(attribute.num_components());
        let mut bytes = Vec::new();
        for point in 0..self.0.num_points() {
            let start = attribute.mapped_index(PointIndex(point as u32)).0 as usize * attribute.byte_stride() as usize;
            let value = attribute.buffer().data().get(start..start + width * component.size());
            bytes.extend_from_slice(value.ok_or_else(|| error!("Draco attribute {id} lacks point {point}"))?);
        }
        Ok(Accessor::packed(format!("Draco attribute {id}"), bytes, self.0.num_points(), component, width, normalized))
    }
}
