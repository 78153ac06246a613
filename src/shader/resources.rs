//! What a graph reads from outside itself.

/// Values that a mesh or an object carries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Mesh(MeshAttribute),
    Object(Property),
    /// One of a volume's sparse grids.
    Grid(String),
}

/// What varies over a mesh.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MeshAttribute {
    Named(String),
    /// The UV map that is marked for rendering, with V upwards.
    Uv,
    /// The colours that are marked for rendering.
    Color,
    /// The place before any deformation, from 0 to 1 across the mesh's texture space.
    Generated,
    /// MikkTSpace's tangent in object space, and the sign of the bitangent. `None` follows [`MeshAttribute::Uv`].
    Tangent(Option<String>),
    Pointiness,
    /// A random number for each connected part.
    Island,
    /// The place in its object's space before true displacement.
    Undisplaced,
    /// The normal of a point as if every face were smooth, which is what Cycles displaces along.
    SmoothNormal,
    /// What takes a place in its object's space to `Generated`: a factor, and then a term. They hold over the mesh.
    TextureScale,
    TextureShift,
    /// Of a strand: the share of the way along it, its whole length, and a random number.
    Intercept,
    StrandLength,
    StrandRandom,
    StrandRadius,
    /// Of a sphere.
    SphereCentre,
    SphereRadius,
    SphereRandom,
}

/// Four numbers that hold over one copy of an object. Those that it lacks are 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Color,
    ObjectIndex,
    MaterialIndex,
    Random,
    /// Where it stands on the surface that it is instanced on.
    InstancerGenerated,
    InstancerUv,
    /// Its particle's index, age, lifetime and size.
    Particle,
    /// That particle's location, and then a random number.
    ParticleLocation,
    ParticleVelocity,
    ParticleAngularVelocity,
    /// A property that a user has named, on the object, on what instances it, or on the view layer.
    OfObject(String),
    OfInstancer(String),
    OfViewLayer(String),
}

/// An image that a graph reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageUse {
    /// An index into the scene's images.
    pub image: u32,
}
