//! What a scene knows of its objects beside their triangles, for shaders, mattes and light groups.

use glam::Vec4;

use super::ObjectLinks;
use crate::shader::Property;

/// It is empty for a source that has nothing of the kind to say.
///
/// A *copy* is one appearance of an object. It has an instance for each of its materials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Objects {
    pub traits: Vec<ObjectTraits>,
    /// For each copy, an index into `traits`.
    pub copies: Vec<u32>,
    /// The properties that differ between the copies of one object, each with a value for every copy.
    pub columns: Vec<(Property, Vec<Vec4>)>,
    /// The light group that the source gives each of its lights, as an index among the settings' groups.
    pub lamp_groups: Vec<Option<u8>>,
    pub sky_group: Option<u8>,
    /// For each of the source's lights.
    pub lamp_traits: Vec<LightTraits>,
    pub sky_traits: LightTraits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LightTraits {
    /// It is not there for a shadow catcher alone, which so shows the light that it adds.
    pub is_synthetic: bool,
    pub is_hidden_from_volumes: bool,
}

/// What the copies of an object have in common, where one instancer made them all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectTraits {
    pub properties: Vec<(Property, Vec4)>,
    pub is_holdout: bool,
    pub is_catcher: bool,
    pub is_hidden_from_volumes: bool,
    /// As [`Objects::lamp_groups`].
    pub light_group: Option<u8>,
    /// How far the shadow terminator is moved towards the light, and how far shadow rays start from a smooth face.
    pub terminator_shading: f32,
    pub terminator_geometry: f32,
    pub links: ObjectLinks,
}

impl Objects {
    pub fn traits_of(&self, copy: u32) -> Option<&ObjectTraits> {
        self.traits.get(*self.copies.get(copy as usize)? as usize)
    }

    /// Zero if it lacks it.
    pub fn property(&self, copy: u32, property: &Property) -> Vec4 {
        let value = match self.columns.iter().find(|(name, _)| name == property) {
            Some((_, column)) => column.get(copy as usize),
            None => self
                .traits_of(copy)
                .and_then(|traits| traits.properties.iter().find(|(name, _)| name == property).map(|(_, value)| value)),
        };
        value.copied().unwrap_or(Vec4::ZERO)
    }
}
