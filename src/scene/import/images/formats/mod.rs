//! One reader for each kind of image file.

mod decoded;
mod ktx2;
mod openexr;
mod raster;
mod tiff;

pub use decoded::Decoded;

use crate::scene::error::Result;

/// Goes by the content, since names often lie, and a `.tx` is either TIFF or OpenEXR. Only TGA needs the extension.
///
/// `ignores_tags` makes PNG, JPEG and WebP sRGB whatever they say.
pub fn decode(bytes: &[u8], extension: &str, ignores_tags: bool) -> Result<Decoded> {
    let mut decoded = if bytes.starts_with(&exr::meta::magic_number::BYTES) {
        openexr::decode(bytes)?
    } else if tiff::MAGIC.iter().any(|magic| bytes.starts_with(magic)) {
        tiff::decode(bytes)?
    } else if bytes.starts_with(ktx2::MAGIC) {
        ktx2::decode(bytes)?
    } else {
        raster::decode(bytes, extension, ignores_tags)?
    };
    decoded.make_finite();
    Ok(decoded)
}
