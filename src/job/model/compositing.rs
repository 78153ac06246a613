//! What a job renders for a compositor: passes, light groups, transparency and the clamp.

use std::collections::BTreeSet;

use super::choice::choice;
use crate::export::Aov;
use crate::scene::settings::LightGroup;

pub const MAX_CRYPTOMATTE_LEVELS: usize = 16;
pub const MAX_AOVS: usize = 16;
/// The group of the light that is in no other.
pub const OTHER_LIGHT: &str = "other";

#[derive(Clone, Debug, PartialEq)]
pub struct Compositing {
    pub passes: BTreeSet<Pass>,
    /// A light belongs to the first that names it.
    pub light_groups: Vec<LightGroup>,
    /// How many ids are written for a pixel. It is even.
    pub cryptomatte_levels: u8,
    pub transparent: bool,
    /// Names of objects. Here and in a group, `*` stands for any run of characters.
    pub holdouts: Vec<String>,
    /// Whether the scene itself has holdouts.
    pub has_own_holdouts: bool,
    /// Likewise for volumes, and for shadow catchers, which the ground may be too.
    pub has_volumes: bool,
    pub has_catchers: bool,
    /// Those of the scene's that are written.
    pub aovs: Vec<Aov>,
    pub mist: Mist,
    /// Whether layers are named as before Blender 5.
    pub has_short_names: bool,
    /// The least alpha of a surface that depth, position and motion show.
    pub alpha_threshold: f32,
    /// The most radiance that one bounce of indirect light may add to a sample.
    pub clamp: Option<f32>,
}

choice! {
    #[derive(PartialOrd, Ord)]
    Pass {
        Albedo = "albedo", Normal = "normal", Depth = "depth", Position = "position", Motion = "motion",
        Vector = "vector", SampleCount = "sample_count", Variance = "variance", Direct = "direct", Indirect = "indirect",
        DenoisingAlbedo = "denoising_albedo", DenoisingNormal = "denoising_normal",
        CryptomatteObject = "cryptomatte_object", CryptomatteMaterial = "cryptomatte_material",
        DiffuseDirect = "diffuse_direct", DiffuseIndirect = "diffuse_indirect", DiffuseColor = "diffuse_color",
        GlossyDirect = "glossy_direct", GlossyIndirect = "glossy_indirect", GlossyColor = "glossy_color",
        TransmissionDirect = "transmission_direct", TransmissionIndirect = "transmission_indirect", TransmissionColor = "transmission_color",
        VolumeDirect = "volume_direct", VolumeIndirect = "volume_indirect", VolumeColor = "volume_color",
        Emission = "emission", Environment = "environment", Mist = "mist", Aovs = "aovs", ShadowCatcher = "shadow_catcher",
    }
}

/// Mist rises from 0 at the distance `start` to 1 over `depth`, by a power.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mist {
    pub start: f32,
    pub depth: f32,
    pub power: f32,
}

impl Pass {
    /// Whether `passes: all` takes it in. That word keeps the meaning that it was released with.
    pub fn is_basic(self) -> bool {
        self <= Pass::CryptomatteMaterial
    }
}

impl Default for Compositing {
    fn default() -> Self {
        Self {
            passes: BTreeSet::new(),
            light_groups: Vec::new(),
            cryptomatte_levels: 6,
            transparent: false,
            holdouts: Vec::new(),
            has_own_holdouts: false,
            has_volumes: false,
            has_catchers: false,
            aovs: Vec::new(),
            mist: Mist { start: 5.0, depth: 25.0, power: 2.0 },
            has_short_names: false,
            alpha_threshold: 0.5,
            clamp: None,
        }
    }
}

impl Compositing {
    /// The light group of the environment, or the number of groups if it is in none.
    pub fn environment_group(&self) -> usize {
        self.light_groups.iter().take_while(|group| !group.environment).count()
    }

    pub fn has_alpha(&self) -> bool {
        self.transparent || self.has_own_holdouts || !self.holdouts.is_empty()
    }
}
