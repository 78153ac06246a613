//! The values of one node, which may be halved, compressed, and left out where they are inactive.

use bytemuck::pod_read_unaligned;
use glam::Vec3;
use half::f16;

use super::compression::{unblosc, unzip};
use super::input::{Input, Result};
use crate::grid::model::{is_set, tamed, widened};

const ZIP: u32 = 1;
const ACTIVE_MASK: u32 = 2;
const BLOSC: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    /// True where it is active.
    Mask,
    Bool,
    Half,
    Float,
    Double,
    Int32,
    Int64,
}

impl Scalar {
    fn size(self) -> usize {
        match self {
            Self::Mask | Self::Bool => 1,
            Self::Half => 2,
            Self::Float | Self::Int32 => 4,
            Self::Double | Self::Int64 => 8,
        }
    }

    fn decode(self, bytes: &[u8]) -> Vec<f32> {
        fn all<T: bytemuck::Pod>(bytes: &[u8], convert: impl Fn(T) -> f32) -> Vec<f32> {
            bytes.chunks_exact(size_of::<T>()).map(|item| tamed(convert(pod_read_unaligned(item)))).collect()
        }
        match self {
            Self::Mask | Self::Bool => all(bytes, |byte: u8| f32::from(byte != 0)),
            Self::Half => all(bytes, |bits| f16::from_bits(bits).to_f32()),
            Self::Float => all(bytes, |value: f32| value),
            Self::Double => all(bytes, |value: f64| value as f32),
            Self::Int32 => all(bytes, |value: i32| value as f32),
            Self::Int64 => all(bytes, |value: i64| value as f32),
        }
    }
}

#[derive(Clone, Copy)]
pub struct ValueType {
    pub scalar: Scalar,
    pub channels: usize,
    /// Whether arrays are saved as halves. Lone values never are.
    is_halved: bool,
}

impl ValueType {
    /// From a name such as `Tree_vec3s_5_4_3_HalfFloat`.
    pub fn of_tree(name: &str) -> Option<Self> {
        let plain = name.strip_suffix("_HalfFloat");
        let (scalar, channels) = match plain.unwrap_or(name).strip_prefix("Tree_")?.strip_suffix("_5_4_3")? {
            "mask" => (Scalar::Mask, 1),
            "bool" => (Scalar::Bool, 1),
            "half" => (Scalar::Half, 1),
            "float" => (Scalar::Float, 1),
            "double" => (Scalar::Double, 1),
            "int32" => (Scalar::Int32, 1),
            "int64" => (Scalar::Int64, 1),
            "vec3s" => (Scalar::Float, 3),
            "vec3d" => (Scalar::Double, 3),
            "vec3i" => (Scalar::Int32, 3),
            _ => return None,
        };
        let is_real = matches!(scalar, Scalar::Half | Scalar::Float | Scalar::Double);
        Some(Self { scalar, channels, is_halved: plain.is_some() && is_real })
    }

    pub fn read_one(self, input: &mut Input) -> Result<Vec3> {
        Ok(widened(&self.scalar.decode(input.take(self.channels * self.scalar.size())?)))
    }

    fn in_arrays(self) -> Scalar {
        if self.is_halved { Scalar::Half } else { self.scalar }
    }
}

/// What all the nodes of a grid have in common.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub value_type: ValueType,
    pub compression: u32,
    pub background: Vec3,
}

/// A node's values, found in the file but not yet decoded, so that many can be decoded at once.
pub struct Stored<'a> {
    start: Input<'a>,
    bytes: &'a [u8],
    is_compressed: bool,
    /// The length of `bytes` once they are decompressed.
    length: usize,
    /// Which slots are in `bytes`, unless all are.
    present: Option<&'a [u8]>,
    /// What the other slots hold, and which of them hold the second.
    absent: [Vec3; 2],
    selection: Option<&'a [u8]>,
}

impl Encoding {
    /// `active` has a bit for each slot of the node.
    pub fn locate<'a>(&self, input: &mut Input<'a>, active: &'a [u8]) -> Result<Stored<'a>> {
        let (start, background, value_type) = (*input, self.background, self.value_type);
        let opposite = if value_type.scalar.size() == 1 { 1.0 - background } else { -background };
        let scheme = input.u8()?;
        let absent = match scheme {
            0 | 6 => [background; 2],
            1 | 3 => [opposite, background],
            2 | 4 => [value_type.read_one(input)?, background],
            5 => [value_type.read_one(input)?, value_type.read_one(input)?],
            _ => return Err(start.damaged(format!("a node's inactive values are in the unknown form {scheme}"))),
        };
        let selection = if (3..=5).contains(&scheme) { Some(input.take(active.len())?) } else { None };
        let present = (self.compression & ACTIVE_MASK != 0 && scheme != 6).then_some(active);
        let count = present.map_or(8 * active.len(), |mask| mask.iter().map(|bits| bits.count_ones() as usize).sum());
        let length = count * value_type.channels * value_type.in_arrays().size();
        // A size that is not positive marks bytes that would not shrink. An empty array of halves has no size at all.
        let has_size = self.compression & (ZIP | BLOSC) != 0 && !(value_type.is_halved && count == 0);
        let size = if has_size { input.i64()? } else { -(length as i64) };
        if size <= 0 && size.unsigned_abs() != length as u64 {
            return Err(start.damaged(format!("a node has {} bytes where it needs {length}", size.unsigned_abs())));
        }
        let bytes = input.take(size.unsigned_abs() as usize)?;
        Ok(Stored { start, bytes, is_compressed: size > 0, length, present, absent, selection })
    }

    /// The channels of every slot.
    pub fn decode(&self, stored: &Stored) -> Result<Vec<f32>> {
        let (scalar, channels) = (self.value_type.in_arrays(), self.value_type.channels);
        let values = if stored.is_compressed {
            let mut bytes = vec![0; stored.length];
            let decompress = if self.compression & BLOSC != 0 { unblosc } else { unzip };
            decompress(stored.bytes, &mut bytes).ok_or_else(|| stored.start.damaged("a node does not decompress"))?;
            scalar.decode(&bytes)
        } else {
            scalar.decode(stored.bytes)
        };
        let Some(present) = stored.present else { return Ok(values) };
        let (mut all, mut next) = (vec![0.0; 8 * present.len() * channels], 0);
        for (slot, value) in all.chunks_exact_mut(channels).enumerate() {
            let absent = stored.absent[usize::from(stored.selection.is_some_and(|mask| is_set(mask, slot)))];
            for (channel, value) in value.iter_mut().enumerate() {
                *value = if is_set(present, slot) { values[next + channel] } else { absent[channel] };
            }
            next += channels * usize::from(is_set(present, slot));
        }
        Ok(all)
    }
}
