//! The one material: a layered surface with the parameters of glTF 2.0 and its `KHR_materials_*` extensions.
//! Every importer maps onto it.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use crate::scene::limits::MAX_FACTOR;
use crate::shader::Shader;

/// Each texture multiplies the factor before it, through the channels that its comment names. Colours are linear, and
/// every factor is finite and within the range that glTF allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub base_color: Vec3,
    pub alpha: f32,
    /// A colour in RGB, and straight alpha in A.
    pub base_color_texture: Option<Texture>,
    pub alpha_mode: AlphaMode,
    /// With [`AlphaMode::Mask`], the least alpha that is solid.
    pub alpha_cutoff: f32,
    /// Whether the back emits too. Every surface is hit from both sides.
    pub double_sided: bool,
    /// Shows its base colour whatever the light, and lights nothing.
    pub unlit: bool,

    pub metallic: f32,
    /// B.
    pub metallic_texture: Option<Texture>,
    /// Perceptual: GGX's alpha is its square.
    pub roughness: f32,
    /// G.
    pub roughness_texture: Option<Texture>,
    /// Multiplies X and Y of the normal map.
    pub normal_scale: f32,
    /// Tangent-space XYZ in RGB.
    pub normal_texture: Option<Texture>,

    /// The radiance emitted is this times `emissive_strength`.
    pub emissive: Vec3,
    pub emissive_strength: f32,
    /// A colour.
    pub emissive_texture: Option<Texture>,

    /// From 1 to [`Material::MAX_IOR`].
    pub ior: f32,
    /// The weight of the dielectric reflection.
    pub specular: f32,
    /// A.
    pub specular_texture: Option<Texture>,
    /// Multiplies the dielectric reflectance at normal incidence. It may exceed 1.
    pub specular_color: Vec3,
    /// A colour.
    pub specular_color_texture: Option<Texture>,

    pub transmission: f32,
    /// R.
    pub transmission_texture: Option<Texture>,
    /// At 0 the surface is a thin wall. Above 0 it bounds a volume, whose real thickness the rays find.
    pub thickness: f32,
    /// What white light turns into after `attenuation_distance` inside the volume.
    pub attenuation_color: Vec3,
    /// In world units, above 0. Infinite for a clear volume: the one number here that may be.
    pub attenuation_distance: f32,
    /// Where solids overlap, the one with the highest fills the space. Below 255.
    pub priority: u8,

    pub diffuse_transmission: f32,
    /// A.
    pub diffuse_transmission_texture: Option<Texture>,
    pub diffuse_transmission_color: Vec3,
    /// A colour.
    pub diffuse_transmission_color_texture: Option<Texture>,

    pub clearcoat: f32,
    /// R.
    pub clearcoat_texture: Option<Texture>,
    pub clearcoat_roughness: f32,
    /// G.
    pub clearcoat_roughness_texture: Option<Texture>,
    pub clearcoat_normal_scale: f32,
    /// Tangent-space XYZ in RGB.
    pub clearcoat_normal_texture: Option<Texture>,

    pub sheen_color: Vec3,
    /// A colour.
    pub sheen_color_texture: Option<Texture>,
    pub sheen_roughness: f32,
    /// A.
    pub sheen_roughness_texture: Option<Texture>,

    pub anisotropy: f32,
    /// Radians, anticlockwise from the tangent.
    pub anisotropy_rotation: f32,
    /// A tangent-space direction in RG, and strength in B.
    pub anisotropy_texture: Option<Texture>,

    /// The share of the reflection that a thin film colours.
    pub iridescence: f32,
    /// R.
    pub iridescence_texture: Option<Texture>,
    /// From 1 to [`Material::MAX_IOR`].
    pub iridescence_ior: f32,
    /// In nanometres, where its texture is 0 and where it is 1.
    pub iridescence_thickness: [f32; 2],
    /// G.
    pub iridescence_thickness_texture: Option<Texture>,

    /// A node graph, which stands in for all but the name.
    pub shader: Option<Arc<Shader>>,
    pub emission_sampling: EmissionSampling,
}

/// The sides of a graph's surface that light samples go to. It shines from both, whatever this says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EmissionSampling {
    /// Both, unless it is known to be dim.
    #[default]
    Auto,
    None,
    Front,
    Back,
    FrontBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

/// What a slot takes its image to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A colour, and the surface's alpha.
    BaseColor,
    Color,
    Normal,
    Data,
}

/// One use of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// An index into [`Scene::images`](super::Scene::images).
    pub image: u32,
    /// 0 or 1: an index into [`Mesh::uvs`](super::Mesh::uvs).
    pub uv_set: u32,
    pub transform: UvTransform,
    /// Along U, then V.
    pub wrap: [Wrap; 2],
    /// Read the nearest texel rather than blend four.
    pub nearest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Clamp,
    Mirror,
}

/// Kept in parts, since each can be animated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    pub offset: Vec2,
    /// Radians, anticlockwise as seen in the image.
    pub rotation: f32,
    pub scale: Vec2,
}

impl UvTransform {
    pub const IDENTITY: Self = Self { offset: Vec2::ZERO, rotation: 0.0, scale: Vec2::ONE };

    /// Takes a mesh's coordinates to the image's.
    pub fn matrix(&self) -> Affine2 {
        // V points down the image, which reverses the sense of the angle.
        Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}

impl Texture {
    /// The image as it is, repeated over the first set of coordinates.
    pub fn new(image: u32) -> Self {
        Self { image, uv_set: 0, transform: UvTransform::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: false }
    }
}

impl Material {
    /// Stands for an infinite index, which leaves the reflectance to `specular_color` alone.
    pub const MAX_IOR: f32 = 1000.0;

    /// What a surface gets where a format other than glTF leaves it open.
    pub(in crate::scene) fn plain(name: &str) -> Material {
        Material { name: name.into(), base_color: Vec3::splat(0.8), metallic: 0.0, roughness: 0.5, ..Self::default() }
    }

    /// The same, but white if the surface has colours of its own to multiply it.
    pub(in crate::scene) fn for_vertex_colors(name: &str, has_colors: bool) -> Material {
        let plain = Material::plain(name);
        Material { base_color: if has_colors { Vec3::ONE } else { plain.base_color }, ..plain }
    }

    /// Whether light that passes through it enters or leaves a volume.
    pub fn is_solid(&self) -> bool {
        !self.unlit && self.thickness > 0.0 && (self.transmission > 0.0 || self.diffuse_transmission > 0.0)
    }

    /// Whether light may go straight through it when it stands in air: as a smooth thin wall, or at an index of 1.
    pub fn is_see_through(&self) -> bool {
        // A little above the roughness at which the kernels take a lobe for a mirror.
        const SMOOTH: f32 = 0.032;
        let is_smooth = self.roughness < SMOOTH || self.roughness_texture.is_some();
        !self.unlit && self.transmission > 0.0 && if self.is_solid() { self.ior == 1.0 } else { is_smooth }
    }

    pub fn has_volume(&self) -> bool {
        self.shader.as_ref().is_some_and(|shader| shader.has_volume())
    }

    pub fn emits(&self) -> bool {
        !self.unlit && self.emissive * self.emissive_strength != Vec3::ZERO
    }

    pub(in crate::scene) fn needs_tangents(&self) -> bool {
        self.normal_texture.is_some() || self.clearcoat_normal_texture.is_some() || self.anisotropy > 0.0
    }

    pub(in crate::scene) fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
        self.texture_slots().into_iter().flatten()
    }

    pub(in crate::scene) fn texture_slots(&mut self) -> [&mut Option<Texture>; 18] {
        self.texture_roles().map(|(_, slot)| slot)
    }

    pub(in crate::scene) fn texture_roles(&mut self) -> [(Role, &mut Option<Texture>); 18] {
        [
            (Role::BaseColor, &mut self.base_color_texture),
            (Role::Data, &mut self.metallic_texture),
            (Role::Data, &mut self.roughness_texture),
            (Role::Normal, &mut self.normal_texture),
            (Role::Color, &mut self.emissive_texture),
            (Role::Data, &mut self.specular_texture),
            (Role::Color, &mut self.specular_color_texture),
            (Role::Data, &mut self.transmission_texture),
            (Role::Data, &mut self.diffuse_transmission_texture),
            (Role::Color, &mut self.diffuse_transmission_color_texture),
            (Role::Data, &mut self.clearcoat_texture),
            (Role::Data, &mut self.clearcoat_roughness_texture),
            (Role::Normal, &mut self.clearcoat_normal_texture),
            (Role::Color, &mut self.sheen_color_texture),
            (Role::Data, &mut self.sheen_roughness_texture),
            (Role::Data, &mut self.anisotropy_texture),
            (Role::Data, &mut self.iridescence_texture),
            (Role::Data, &mut self.iridescence_thickness_texture),
        ]
    }

    /// Brings every factor into its range, which files and overshooting splines can both leave.
    pub(in crate::scene) fn clamp(&mut self) {
        let fractions = [
            &mut self.alpha,
            &mut self.metallic,
            &mut self.roughness,
            &mut self.specular,
            &mut self.transmission,
            &mut self.diffuse_transmission,
            &mut self.clearcoat,
            &mut self.clearcoat_roughness,
            &mut self.sheen_roughness,
            &mut self.anisotropy,
            &mut self.iridescence,
        ];
        for fraction in fractions {
            *fraction = fraction.clamp(0.0, 1.0);
        }
        let albedos = [
            &mut self.base_color,
            &mut self.attenuation_color,
            &mut self.diffuse_transmission_color,
            &mut self.sheen_color,
        ];
        for albedo in albedos {
            *albedo = albedo.clamp(Vec3::ZERO, Vec3::ONE);
        }
        for amount in [&mut self.alpha_cutoff, &mut self.emissive_strength, &mut self.thickness] {
            *amount = amount.clamp(0.0, MAX_FACTOR);
        }
        for color in [&mut self.emissive, &mut self.specular_color] {
            *color = color.clamp(Vec3::ZERO, Vec3::splat(MAX_FACTOR));
        }
        self.iridescence_ior = self.iridescence_ior.clamp(1.0, Self::MAX_IOR);
        self.iridescence_thickness = self.iridescence_thickness.map(|it| it.clamp(0.0, MAX_FACTOR));
        // KHR_materials_ior writes an infinite index as 0.
        self.ior = if self.ior == 0.0 { Self::MAX_IOR } else { self.ior.clamp(1.0, Self::MAX_IOR) };
        if self.attenuation_distance <= 0.0 {
            self.attenuation_distance = f32::INFINITY;
        }
    }
}

/// glTF's defaults, which make a white, fully rough metal.
impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec3::ONE,
            alpha: 1.0,
            base_color_texture: None,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: false,
            unlit: false,
            metallic: 1.0,
            metallic_texture: None,
            roughness: 1.0,
            roughness_texture: None,
            normal_scale: 1.0,
            normal_texture: None,
            emissive: Vec3::ZERO,
            emissive_strength: 1.0,
            emissive_texture: None,
            ior: 1.5,
            specular: 1.0,
            specular_texture: None,
            specular_color: Vec3::ONE,
            specular_color_texture: None,
            transmission: 0.0,
            transmission_texture: None,
            thickness: 0.0,
            attenuation_color: Vec3::ONE,
            attenuation_distance: f32::INFINITY,
            priority: 0,
            diffuse_transmission: 0.0,
            diffuse_transmission_texture: None,
            diffuse_transmission_color: Vec3::ONE,
            diffuse_transmission_color_texture: None,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            clearcoat_roughness_texture: None,
            clearcoat_normal_scale: 1.0,
            clearcoat_normal_texture: None,
            sheen_color: Vec3::ZERO,
            sheen_color_texture: None,
            sheen_roughness: 0.0,
            sheen_roughness_texture: None,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            anisotropy_texture: None,
            iridescence: 0.0,
            iridescence_texture: None,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            iridescence_thickness_texture: None,
            shader: None,
            emission_sampling: EmissionSampling::Auto,
        }
    }
}
