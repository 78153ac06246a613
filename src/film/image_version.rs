//! Which picture a frame's sums converge to.

use std::fmt;

use serde::{Deserialize, Serialize};

/// It rises when a release changes the converged image of a feature that the job uses. Samples of different versions
/// are never mixed. Records and stamps store it as `look`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ImageVersion(pub u32);

impl ImageVersion {
    pub const FIRST: Self = Self(1);
}

impl fmt::Display for ImageVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
