//! Which rays see an object or a light.

use std::ops::BitOr;

/// A set of kinds of ray.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RayKinds(u8);

impl RayKinds {
    pub const NONE: Self = Self(0);
    pub const CAMERA: Self = Self(1);
    pub const SHADOW: Self = Self(2);
    pub const DIFFUSE: Self = Self(4);
    pub const GLOSSY: Self = Self(8);
    pub const TRANSMISSION: Self = Self(16);
    pub const SCATTERED: Self = Self(Self::DIFFUSE.0 | Self::GLOSSY.0 | Self::TRANSMISSION.0);

    /// Fingerprints are made from these, so they never change.
    pub const fn bits(self) -> u8 {
        self.0
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for RayKinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Of a sun, a point or a spot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LightVisibility {
    /// Whether rays can hit its disc or its sphere, so that the camera and mirrors show it.
    pub is_shown: bool,
    /// With [`RayKinds::SHADOW`], nothing blocks its light.
    pub hidden_from: RayKinds,
}
