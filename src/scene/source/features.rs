//! The things in a file whose meaning has changed between releases.

/// A job's image version depends on which of these its files have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImportFeature {
    FloatTexture,
    /// A colour image whose gamma, profile or tag names another colour space than the usual one.
    TaggedColorSpace,
    /// An environment map with an infinite texel.
    InfiniteEnvironment,
    /// A glTF texture whose only image is that of KHR_texture_basisu.
    BasisTexture,
    UdimSet,
    /// An MTL material with `Tr 1` and no `d`.
    OpaqueTr,
    /// An `mtllib` statement that lists several files, of which the first is missing or one has a space in its name.
    IrregularMtllib,
}
