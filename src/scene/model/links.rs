//! Light linking and shadow linking: which objects a light shines on, and which cast its shadows.

/// Of a light: a bit for each set of objects. The lowest is always there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LightLink {
    pub lit: u64,
    pub blocking: u64,
}

impl Default for LightLink {
    fn default() -> Self {
        Self { lit: u64::MAX, blocking: u64::MAX }
    }
}

/// Of an object. By default it takes part in all light, and its own reaches everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ObjectLinks {
    /// Its bits in [`LightLink::lit`] and in [`LightLink::blocking`].
    pub light_set: u8,
    pub shadow_set: u8,
    /// For its emission.
    pub own: LightLink,
}
