//! What a graph reads from outside itself.

/// Values that a mesh or an object carries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Named(String),
}

/// One way of reading an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageUse {
    /// An index into the scene's images.
    pub image: u32,
    /// `TEXTURE_` bits.
    pub flags: u32,
}
