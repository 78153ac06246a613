//! Decoded texture images.

/// Rows from the top, as the file stores them: whether RGB is sRGB or linear depends on the use. Alpha is straight.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// At least 1.
    pub width: u32,
    /// At least 1.
    pub height: u32,
    pub texels: Texels,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    Rgba8(Vec<[u8; 4]>),
    Rgba16(Vec<[u16; 4]>),
}
