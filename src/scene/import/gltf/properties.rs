//! Where each property of a material is in its JSON. Reading and `KHR_animation_pointer` share these tables.

use glam::{Vec2, Vec3};

use crate::scene::graph::animation::{Setter, TextureSlot};
use crate::scene::{Material, UvTransform};

/// A JSON pointer, the number of components there, and where they go.
pub type Property<T> = (&'static str, usize, Setter<T>);

macro_rules! scalar {
    ($field:ident) => {
        |target, values| target.$field = values[0]
    };
}

macro_rules! color {
    ($field:ident) => {
        |target, values| target.$field = Vec3::from_slice(values)
    };
}

fn base_color(material: &mut Material, values: &[f32]) {
    (material.base_color, material.alpha) = (Vec3::from_slice(values), values[3]);
}

/// An object in a material's JSON, and what is in it.
pub struct Group {
    pub pointer: &'static str,
    pub factors: &'static [Property<Material>],
    pub textures: &'static [(&'static str, TextureSlot)],
}

pub const METALLIC_ROUGHNESS: &str = "/pbrMetallicRoughness";
pub const SPECULAR_GLOSSINESS: &str = "/extensions/KHR_materials_pbrSpecularGlossiness";
const CLEARCOAT: &str = "/extensions/KHR_materials_clearcoat";
pub const IRIDESCENCE: &str = "/extensions/KHR_materials_iridescence";
pub const ANISOTROPY: &str = "/extensions/KHR_materials_anisotropy";

/// Textures that need tangents come first, so that theirs is the first set of coordinates to be met.
pub const GROUPS: &[Group] = &[
    Group {
        pointer: "",
        factors: &[
            ("/emissiveFactor", 3, color!(emissive)),
            ("/alphaCutoff", 1, scalar!(alpha_cutoff)),
            ("/normalTexture/scale", 1, scalar!(normal_scale)),
        ],
        textures: &[("/normalTexture", |m| &mut m.normal_texture)],
    },
    Group {
        pointer: ANISOTROPY,
        factors: &[
            ("/anisotropyStrength", 1, scalar!(anisotropy)),
            ("/anisotropyRotation", 1, scalar!(anisotropy_rotation)),
        ],
        textures: &[("/anisotropyTexture", |m| &mut m.anisotropy_texture)],
    },
    Group {
        pointer: CLEARCOAT,
        factors: &[
            ("/clearcoatFactor", 1, scalar!(clearcoat)),
            ("/clearcoatRoughnessFactor", 1, scalar!(clearcoat_roughness)),
            ("/clearcoatNormalTexture/scale", 1, scalar!(clearcoat_normal_scale)),
        ],
        textures: &[
            ("/clearcoatNormalTexture", |m| &mut m.clearcoat_normal_texture),
            ("/clearcoatTexture", |m| &mut m.clearcoat_texture),
            ("/clearcoatRoughnessTexture", |m| &mut m.clearcoat_roughness_texture),
        ],
    },
    Group {
        pointer: METALLIC_ROUGHNESS,
        factors: &[
            ("/baseColorFactor", 4, base_color),
            ("/metallicFactor", 1, scalar!(metallic)),
            ("/roughnessFactor", 1, scalar!(roughness)),
        ],
        textures: &[
            ("/baseColorTexture", |m| &mut m.base_color_texture),
            ("/metallicRoughnessTexture", |m| &mut m.metallic_texture),
            ("/metallicRoughnessTexture", |m| &mut m.roughness_texture),
        ],
    },
    Group {
        pointer: SPECULAR_GLOSSINESS,
        factors: &[
            ("/diffuseFactor", 4, base_color),
            ("/specularFactor", 3, color!(specular_color)),
            ("/glossinessFactor", 1, |m, values| m.roughness = 1.0 - values[0]),
        ],
        textures: &[
            ("/diffuseTexture", |m| &mut m.base_color_texture),
            ("/specularGlossinessTexture", |m| &mut m.specular_color_texture),
        ],
    },
    Group { pointer: "", factors: &[], textures: &[("/emissiveTexture", |m| &mut m.emissive_texture)] },
    Group {
        pointer: "/extensions/KHR_materials_emissive_strength",
        factors: &[("/emissiveStrength", 1, scalar!(emissive_strength))],
        textures: &[],
    },
    Group { pointer: "/extensions/KHR_materials_ior", factors: &[("/ior", 1, scalar!(ior))], textures: &[] },
    Group {
        pointer: "/extensions/KHR_materials_specular",
        factors: &[("/specularFactor", 1, scalar!(specular)), ("/specularColorFactor", 3, color!(specular_color))],
        textures: &[
            ("/specularTexture", |m| &mut m.specular_texture),
            ("/specularColorTexture", |m| &mut m.specular_color_texture),
        ],
    },
    Group {
        pointer: "/extensions/KHR_materials_transmission",
        factors: &[("/transmissionFactor", 1, scalar!(transmission))],
        textures: &[("/transmissionTexture", |m| &mut m.transmission_texture)],
    },
    Group {
        pointer: "/extensions/KHR_materials_volume",
        factors: &[
            ("/thicknessFactor", 1, scalar!(thickness)),
            ("/attenuationColor", 3, color!(attenuation_color)),
            ("/attenuationDistance", 1, scalar!(attenuation_distance)),
        ],
        textures: &[],
    },
    Group {
        pointer: "/extensions/KHR_materials_diffuse_transmission",
        factors: &[
            ("/diffuseTransmissionFactor", 1, scalar!(diffuse_transmission)),
            ("/diffuseTransmissionColorFactor", 3, color!(diffuse_transmission_color)),
        ],
        textures: &[
            ("/diffuseTransmissionTexture", |m| &mut m.diffuse_transmission_texture),
            ("/diffuseTransmissionColorTexture", |m| &mut m.diffuse_transmission_color_texture),
        ],
    },
    Group {
        pointer: "/extensions/KHR_materials_sheen",
        factors: &[
            ("/sheenColorFactor", 3, color!(sheen_color)),
            ("/sheenRoughnessFactor", 1, scalar!(sheen_roughness)),
        ],
        textures: &[
            ("/sheenColorTexture", |m| &mut m.sheen_color_texture),
            ("/sheenRoughnessTexture", |m| &mut m.sheen_roughness_texture),
        ],
    },
    Group {
        pointer: IRIDESCENCE,
        factors: &[
            ("/iridescenceFactor", 1, scalar!(iridescence)),
            ("/iridescenceIor", 1, scalar!(iridescence_ior)),
            ("/iridescenceThicknessMinimum", 1, |m, values| m.iridescence_thickness[0] = values[0]),
            ("/iridescenceThicknessMaximum", 1, |m, values| m.iridescence_thickness[1] = values[0]),
        ],
        textures: &[
            ("/iridescenceTexture", |m| &mut m.iridescence_texture),
            ("/iridescenceThicknessTexture", |m| &mut m.iridescence_thickness_texture),
        ],
    },
];

/// Within a reference to a texture.
pub const UV_TRANSFORM: &[Property<UvTransform>] = &[
    ("/extensions/KHR_texture_transform/offset", 2, |transform, values| transform.offset = Vec2::from_slice(values)),
    ("/extensions/KHR_texture_transform/rotation", 1, scalar!(rotation)),
    ("/extensions/KHR_texture_transform/scale", 2, |transform, values| transform.scale = Vec2::from_slice(values)),
];
