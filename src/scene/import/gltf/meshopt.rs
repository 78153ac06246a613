//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use std::ffi::{c_int, c_void};

use meshopt::ffi;

use super::json::Meshopt;
use crate::scene::error::{Result, ensure, error};

type Codec = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> c_int;
type Filter = unsafe extern "C" fn(*mut c_void, usize, usize);

/// At best, one byte says that four bytes do not change over 256 vertices.
const BEST_RATIO: usize = 1024;

pub fn decode(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    let (is_vertex, is_index) = (stride.is_multiple_of(4) && (4..=256).contains(&stride), matches!(stride, 2 | 4));
    let codec: Codec = match view.mode.as_str() {
        "ATTRIBUTES" if is_vertex => ffi::meshopt_decodeVertexBuffer,
        "TRIANGLES" if is_index && count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        "INDICES" if is_index => ffi::meshopt_decodeIndexSequence,
        mode => return Err(error!("meshopt has no mode `{mode}` for {count} elements of {stride} bytes")),
    };
    let filter: Option<Filter> = match view.filter.as_deref().unwrap_or("NONE") {
        "NONE" => None,
        "OCTAHEDRAL" if matches!(stride, 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        "QUATERNION" if stride == 8 => Some(ffi::meshopt_decodeFilterQuat),
        "EXPONENTIAL" if is_vertex => Some(ffi::meshopt_decodeFilterExp),
        "COLOR" if matches!(stride, 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        filter => return Err(error!("meshopt has no filter `{filter}` for elements of {stride} bytes")),
    };
    let length = count * stride;
    ensure!(length <= packed.len() * BEST_RATIO, "{} bytes of meshopt data cannot hold {length}", packed.len());

    let mut words = vec![0_u32; length.div_ceil(4)];
    // SAFETY: `words` is aligned for any element and has room for `count` of `stride` bytes, the codec checks its
    // reads against the length it is given, and the guards above are the ones that it asserts.
    let status = unsafe { codec(words.as_mut_ptr().cast(), count, stride, packed.as_ptr(), packed.len()) };
    ensure!(status == 0, "its meshopt data is damaged");
    if let Some(filter) = filter {
        // SAFETY: the filter works in place on the same elements, at a stride that it accepts.
        unsafe { filter(words.as_mut_ptr().cast(), count, stride) };
    }
    Ok(bytemuck::cast_slice(&words)[..length].to_vec())
}
