//! Where a graph is used.

use glam::{Affine3A, Vec3, Vec4};

use super::Property;
use crate::export::Aov;

/// What is known of a graph's place when it is compiled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    pub carrier: Carrier,
    /// Where the kernels' positions are measured from.
    pub origin: Vec3,
    /// These are not looked up. A lamp and the sky have no others.
    pub properties: Vec<(Property, Vec4)>,
    /// What an Ambient Occlusion node takes a distance of 0 for.
    pub occlusion_distance: f32,
    /// The material has Bump Map Correction switched off.
    pub has_uncorrected_bumps: bool,
    /// The material has Transparent Shadows switched off.
    pub has_opaque_shadows: bool,
    pub displacement: DisplacementMethod,
    /// Whether some strand or sphere has it. Otherwise all that is asked of those is constant.
    pub is_on_round: bool,
    pub has_cubic_grids: bool,
    /// Those that are written.
    pub aovs: Vec<Aov>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DisplacementMethod {
    #[default]
    Bump,
    Displacement,
    Both,
}

/// What a graph is on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Carrier {
    #[default]
    Surface,
    /// With its transform to the user's world.
    Lamp(Affine3A),
    Sky,
    /// Inside an object, and inside the world's volume.
    Volume,
    Air,
}
