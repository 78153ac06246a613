//! A scene's materials as the kernels read them, with the features that they need compiled in.

use std::collections::HashMap;
use std::io;

use glam::Vec3;

use super::programs::Programs;
use super::textures::{MapRange, TextureList, Textures, bits_where};
use crate::kernel::layout::{self, Features, MaterialBase, MaterialFilm, MaterialLayer, MaterialMicrofacets};
use crate::pack::Buffer;
use crate::scene::{AlphaMode, EmissionSampling, Material, Texture};
use crate::shader::{Role, Shader};

/// The last slice of the albedo tables. A higher index reflects as much as it should head on, and is otherwise this.
const GREATEST_ETA: f32 = 3.5;
/// Above any that factors alone give, and finite however bright a map is.
const GREATEST_MEAN: Vec3 = Vec3::splat(1e31);

#[derive(Debug)]
pub struct Materials {
    /// For `SLOT_MATERIALS`.
    pub materials: Buffer,
    /// For `SLOT_TEXTURES`.
    pub textures: Buffer,
    /// For `SLOT_PROGRAMS`.
    pub programs: Buffer,
    /// The place there of each shader that is not a material's.
    pub other_shaders: Vec<u32>,
    /// `FEATURE_` bits.
    pub features: Features,
    /// One for each material.
    pub traits: Vec<MaterialTraits>,
}

/// What geometry and lights need to know of a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialTraits {
    /// Its alpha decides whether a ray hits. Vertex colours can lower alpha, so this depends on the mode alone.
    pub is_cutout: bool,
    pub needs_uvs: bool,
    pub needs_tangents: bool,
    /// The mean radiance of an emitting side, or zero if it is not to be sampled as a light.
    pub mean_emission: Vec3,
    pub emits_from_back: bool,
    /// A ray that hits it may find light, whether or not it is sampled.
    pub glows: bool,
    /// Light may pass straight through it when it stands in air.
    pub is_see_through: bool,
    pub has_graph: bool,
}

impl Materials {
    /// `others` are the shaders of lamps and of the sky.
    pub fn new(materials: &[Material], others: &[&Shader], textures: &Textures) -> io::Result<Self> {
        let (mut list, mut programs) = (TextureList::default(), Programs::default());
        let mut packed: Vec<_> = materials
            .iter()
            .map(|material| pack(material, |texture, range| list.place_of(texture, range, textures)))
            .collect();
        let mut link = |shader: &Shader| programs.add(shader, |image| list.place_of_use(image, textures));
        let mut groups = HashMap::new();
        for (entry, material) in packed.iter_mut().zip(materials) {
            entry.shader = material.shader.as_deref().map_or(layout::NONE, &mut link);
            let fresh = groups.len() as u32;
            entry.group = *groups.entry(entry.shader).or_insert(fresh);
        }
        let other_shaders = others.iter().copied().map(link).collect();
        let lobes = packed.iter().fold(0, |all, material| all | Features::from(material.base.flags))
            & layout::MATERIAL_FEATURES;
        let is_mixed = programs.features() != 0 && groups.contains_key(&layout::NONE);
        let mixed = Features::from(is_mixed) * layout::FEATURE_MIXED_MATERIALS;
        Ok(Self {
            materials: Buffer::new(&packed)?,
            textures: Buffer::new(&list.entries)?,
            programs: programs.buffer()?,
            other_shaders,
            features: lobes | mixed | list.features() | programs.features(),
            traits: materials.iter().map(|material| MaterialTraits::of(material, textures)).collect(),
        })
    }
}

impl MaterialTraits {
    pub fn of(material: &Material, textures: &Textures) -> Self {
        if let Some(shader) = &material.shader {
            return Self::of_graph(shader, material.emission_sampling);
        }
        let mean_map = material.emissive_texture.map_or(Vec3::ONE, |texture| textures.mean_colour(texture.image));
        let mean_emission = (radiance(material) * mean_map).min(GREATEST_MEAN);
        Self {
            is_cutout: material.alpha_mode != AlphaMode::Opaque,
            needs_uvs: maps(material).iter().any(Option::is_some),
            needs_tangents: material.normal_texture.is_some()
                || material.clearcoat_normal_texture.is_some()
                || material.anisotropy > 0.0,
            mean_emission: if material.unlit { Vec3::ZERO } else { mean_emission },
            emits_from_back: material.double_sided,
            glows: material.unlit || mean_emission.max_element() > 0.0,
            is_see_through: material.is_see_through(),
            has_graph: false,
        }
    }

    /// Its transparency is never a cutout's, since traversal runs no shader.
    fn of_graph(shader: &Shader, sampling: EmissionSampling) -> Self {
        let sides = sampled_sides(shader, sampling);
        // What is not constant is measured once the frame is packed.
        let radiance = shader.constant_emission().unwrap_or(Vec3::ONE).abs().min(GREATEST_MEAN);
        Self {
            is_cutout: false,
            needs_uvs: false,
            needs_tangents: false,
            mean_emission: if sides == 0 { Vec3::ZERO } else { radiance },
            emits_from_back: sides & layout::MATERIAL_EMITS_BACK != 0,
            glows: shader.has(Role::Emission),
            is_see_through: shader.has(Role::Transparency) || shader.has(Role::Boundary),
            has_graph: true,
        }
    }
}

/// As `MATERIAL_EMITS_` bits.
fn sampled_sides(shader: &Shader, sampling: EmissionSampling) -> Features {
    // Cycles' threshold. What is dimmer gives little noise when rays find it, and would take samples from the rest.
    let is_dim = shader.constant_emission().is_some_and(|radiance| radiance.abs().max_element() <= 0.5);
    match sampling {
        EmissionSampling::None => 0,
        EmissionSampling::Auto if is_dim => 0,
        EmissionSampling::Front => layout::MATERIAL_EMITS_FRONT,
        EmissionSampling::Back => layout::MATERIAL_EMITS_BACK,
        EmissionSampling::Auto | EmissionSampling::FrontBack => {
            layout::MATERIAL_EMITS_FRONT | layout::MATERIAL_EMITS_BACK
        }
    }
}

fn radiance(material: &Material) -> Vec3 {
    (material.emissive * material.emissive_strength).min(Vec3::MAX)
}

fn maps(material: &Material) -> [Option<Texture>; layout::MAP_COUNT as usize] {
    let mut maps = [None; layout::MAP_COUNT as usize];
    for (place, texture) in [
        (layout::MAP_COLOUR, material.base_color_texture),
        (layout::MAP_EMISSION, material.emissive_texture),
        (layout::MAP_NORMAL, material.normal_texture),
        (layout::MAP_METALLIC, material.metallic_texture),
        (layout::MAP_ROUGHNESS, material.roughness_texture),
        (layout::MAP_SPECULAR, material.specular_texture),
        (layout::MAP_SPECULAR_COLOUR, material.specular_color_texture),
        (layout::MAP_TRANSMISSION, material.transmission_texture),
        (layout::MAP_TRANSLUCENCY, material.diffuse_transmission_texture),
        (layout::MAP_TRANSLUCENCY_COLOUR, material.diffuse_transmission_color_texture),
        (layout::MAP_COAT, material.clearcoat_texture),
        (layout::MAP_COAT_ROUGHNESS, material.clearcoat_roughness_texture),
        (layout::MAP_COAT_NORMAL, material.clearcoat_normal_texture),
        (layout::MAP_SHEEN_COLOUR, material.sheen_color_texture),
        (layout::MAP_SHEEN_ROUGHNESS, material.sheen_roughness_texture),
        (layout::MAP_ANISOTROPY, material.anisotropy_texture),
        (layout::MAP_FILM, material.iridescence_texture),
        (layout::MAP_FILM_THICKNESS, material.iridescence_thickness_texture),
    ] {
        maps[place as usize] = texture;
    }
    maps
}

fn flags(material: &Material) -> Features {
    if let Some(shader) = &material.shader {
        let only_volume = bits_where([(layout::MATERIAL_ONLY_VOLUME, shader.has(Role::Boundary))]);
        return layout::FEATURE_GRAPHS | only_volume | sampled_sides(shader, material.emission_sampling);
    }
    let cutout = bits_where([
        (layout::FEATURE_COLOUR_MAP, material.base_color_texture.is_some()),
        (layout::MATERIAL_MASKED, material.alpha_mode == AlphaMode::Mask),
    ]);
    if material.unlit {
        return cutout | layout::FEATURE_UNLIT | layout::MATERIAL_EMITS_FRONT | layout::MATERIAL_EMITS_BACK;
    }
    let emits = radiance(material) != Vec3::ZERO;
    let glass = material.transmission > 0.0;
    let translucent = material.diffuse_transmission > 0.0;
    let solid = material.is_solid();
    let iridescent = material.iridescence > 0.0;
    let specular = glass || iridescent || material.metallic > 0.0 || specular_weight(material) > 0.0;
    let tinted = material.specular_color != Vec3::splat(material.specular_color.x);
    let other_maps = maps(material)[layout::MAP_METALLIC as usize..].iter().any(Option::is_some);
    cutout
        | bits_where([
            (layout::MATERIAL_EMITS_FRONT, emits),
            (layout::MATERIAL_EMITS_BACK, emits && material.double_sided),
            (layout::MATERIAL_SOLID, solid),
            (layout::FEATURE_SPECULAR, specular),
            (layout::FEATURE_SPECULAR_COLOUR, specular && (tinted || material.specular_color_texture.is_some())),
            (layout::FEATURE_TRANSMISSION, glass),
            (layout::FEATURE_ROUGH_TRANSMISSION, glass && (material.roughness > 0.0 || material.anisotropy > 0.0)),
            (layout::FEATURE_ABSORPTION, solid && absorption(material) != Vec3::ZERO),
            (layout::FEATURE_TRANSLUCENCY, translucent),
            (layout::FEATURE_COAT, material.clearcoat > 0.0),
            (layout::FEATURE_SHEEN, material.sheen_color != Vec3::ZERO),
            (layout::FEATURE_ANISOTROPY, specular && material.anisotropy > 0.0),
            (layout::FEATURE_IRIDESCENCE, iridescent),
            (layout::FEATURE_EMISSION_MAP, emits && material.emissive_texture.is_some()),
            (layout::FEATURE_NORMAL_MAP, material.normal_texture.is_some()),
            (layout::FEATURE_OTHER_MAPS, other_maps),
        ])
}

/// At an index of 1 there is no interface to reflect from.
fn specular_weight(material: &Material) -> f32 {
    if material.ior > 1.0 { material.specular } else { 0.0 }
}

/// In stops for each unit of distance.
fn absorption(material: &Material) -> Vec3 {
    material.attenuation_color.map(|left| {
        let stops = -libm::log2f(left.max(f32::MIN_POSITIVE));
        (stops / material.attenuation_distance).clamp(0.0, f32::MAX)
    })
}

fn pack(material: &Material, mut place_of: impl FnMut(&Texture, MapRange) -> u32) -> layout::Material {
    let layer = |colour: Vec3, amount| MaterialLayer { colour: colour.into(), amount };
    let contrast = |ior: f32| (f64::from(ior) - 1.0) / (f64::from(ior) + 1.0);
    // An infinite index only hands the reflectance to the specular colour, so the rest stays as usual.
    let (eta, amplitude) = if material.ior >= Material::MAX_IOR {
        (1.5, 1.0)
    } else {
        (material.ior.min(GREATEST_ETA), contrast(material.ior) as f32)
    };
    let (sine, cosine) = libm::sincosf(material.anisotropy_rotation);
    let constant_emission = material.shader.as_ref().and_then(|shader| shader.constant_emission());
    let maps = maps(material);
    let place =
        |map: usize| maps[map].map_or(layout::NONE, |it| place_of(&it, MapRange::of(map as u32, material.unlit)));
    layout::Material {
        base: MaterialBase { colour: material.base_color.into(), flags: flags(material) as u32 },
        microfacets: MaterialMicrofacets {
            metallic: material.metallic,
            roughness: material.roughness,
            eta,
            eta_slice: (180.0 * contrast(eta)).sqrt() as f32,
        },
        specular: layer(material.specular_color * amplitude * amplitude, specular_weight(material)),
        emission: constant_emission.map_or(layer(radiance(material), 0.0), |it| layer(it.max(Vec3::ZERO), 1.0)),
        glass: layer(absorption(material), material.transmission),
        translucency: layer(material.diffuse_transmission_color, material.diffuse_transmission),
        sheen: layer(material.sheen_color, material.sheen_roughness),
        film: MaterialFilm {
            amount: material.iridescence,
            eta: material.iridescence_ior,
            thickness: material.iridescence_thickness,
        },
        maps: std::array::from_fn(place),
        alpha: material.alpha,
        alpha_cutoff: material.alpha_cutoff,
        normal_scale: material.normal_scale,
        coat: material.clearcoat,
        coat_roughness: material.clearcoat_roughness,
        coat_normal_scale: material.clearcoat_normal_scale,
        anisotropy: material.anisotropy,
        anisotropy_turn: [cosine, sine],
        priority: material.priority.into(),
        shader: layout::NONE,
        unused: Default::default(),
        group: 0,
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;
    use crate::scene::{Bitmap, Image, Shared, Texels, UvTransform, Wrap};

    fn paint() -> Material {
        Material { metallic: 0.0, specular: 0.0, ..Material::default() }
    }

    fn packed(materials: &[Material]) -> Materials {
        let images = [
            Bitmap::new(2, 1, 4, Texels::U8(vec![255, 128, 0, 0, 0, 128, 0, 0])),
            Bitmap::new(1, 1, 4, Texels::U16(vec![65535, 1, 0, 0])),
        ];
        Materials::new(materials, &[], &Textures::new(&images.map(Image::Single).map(Shared::new)).unwrap()).unwrap()
    }

    fn entry(material: Material) -> layout::Material {
        pack(&material, |_, _| 0)
    }

    #[test]
    fn a_scene_compiles_only_what_its_materials_use() {
        let glass = Material { transmission: 1.0, roughness: 0.0, thickness: 1.0, ..paint() };
        let clear = layout::FEATURE_SPECULAR | layout::FEATURE_TRANSMISSION;
        let murky = Material { attenuation_color: Vec3::X, attenuation_distance: 1.0, ..glass.clone() };
        for (material, features) in [
            (Material { emissive: Vec3::ONE, ..paint() }, 0),
            (Material { specular: 1.0, ior: 1.0, ..paint() }, 0),
            (Material::default(), layout::FEATURE_SPECULAR),
            (Material { base_color_texture: Some(Texture::new(0)), ..paint() }, layout::FEATURE_COLOUR_MAP),
            (Material { unlit: true, ..Material::default() }, layout::FEATURE_UNLIT),
            (Material { roughness: 0.5, ..glass.clone() }, clear | layout::FEATURE_ROUGH_TRANSMISSION),
            (Material { attenuation_color: Vec3::ZERO, ..glass }, clear),
            (Material { thickness: 0.0, ..murky.clone() }, clear),
            (murky, clear | layout::FEATURE_ABSORPTION),
        ] {
            assert_eq!(packed(&[paint(), material.clone()]).features, features, "{material:?}");
        }
    }

    #[test]
    fn every_index_lands_inside_the_albedo_tables() {
        let slice = |ior| entry(Material { ior, ..paint() }).microfacets.eta_slice;
        assert_eq!([slice(1.0), slice(1.5)], [0.0, layout::USUAL_ETA_SLICE as f32]);
        assert_eq!([slice(3.5), slice(999.0)], [(layout::ETA_SLICES - 1) as f32; 2]);
    }

    #[test]
    fn an_infinite_index_reflects_the_specular_colour() {
        let material = Material { ior: Material::MAX_IOR, specular_color: Vec3::new(0.9, 0.5, 0.1), ..paint() };
        assert_eq!(entry(material).specular.colour, [0.9, 0.5, 0.1]);
    }

    #[test]
    fn light_has_the_attenuation_colour_after_the_attenuation_distance() {
        let material = Material { attenuation_color: Vec3::new(1.0, 0.25, 0.0), attenuation_distance: 4.0, ..paint() };
        assert_eq!(entry(material).glass.colour, [0.0, 0.5, 126.0 / 4.0]);
    }

    #[test]
    fn a_light_is_as_bright_as_its_map_is_on_average() {
        let lamp =
            |image| Material { emissive: Vec3::splat(2.0), emissive_texture: Some(Texture::new(image)), ..paint() };
        let traits = packed(&[lamp(0), lamp(1), Material { unlit: true, ..lamp(0) }]).traits;
        assert!(traits[0].mean_emission.abs_diff_eq(Vec3::new(1.0, 0.431721, 0.0), 1e-6));
        assert!(traits[1].mean_emission.x == 2.0 && traits[1].mean_emission.y > 0.0);
        assert_eq!(traits[2].mean_emission, Vec3::ZERO);
    }

    fn lamp_with(bitmap: Bitmap) -> (Materials, Textures) {
        let textures = Textures::new(&[Shared::new(Image::Single(bitmap))]).unwrap();
        let lamp = Material { emissive: Vec3::ONE, emissive_texture: Some(Texture::new(0)), ..paint() };
        (Materials::new(&[lamp], &[], &textures).unwrap(), textures)
    }

    #[test]
    fn a_float_map_is_sampled_by_the_mean_of_its_light() {
        let (lamp, _) = lamp_with(Bitmap::new(2, 1, 3, Texels::Float(vec![100.0, 1.0, -1.0, 0.0, -9.0, 0.0])));
        assert_eq!(lamp.traits[0].mean_emission, Vec3::new(50.0, 0.5, 0.0));
    }

    #[test]
    fn an_image_takes_the_memory_and_the_features_of_its_own_channels() {
        for (channels, texels, bytes, features) in [
            (3, Texels::U8(vec![1; 12]), 16, 0),
            (1, Texels::U8(vec![1; 4]), 4, layout::FEATURE_GREY_TEXTURES),
            (2, Texels::U8(vec![1; 8]), 8, layout::FEATURE_GREY_TEXTURES),
            (3, Texels::Half(vec![half::f16::ONE; 12]), 24, layout::FEATURE_FLOAT_TEXTURES),
        ] {
            let (lamp, textures) = lamp_with(Bitmap::new(2, 2, channels, texels));
            assert_eq!(
                (textures.texels.bytes().len(), lamp.features),
                (bytes, features | layout::FEATURE_EMISSION_MAP)
            );
        }
    }

    #[test]
    fn equal_uses_of_an_image_share_an_entry() {
        let transform = UvTransform { offset: Vec2::new(0.5, 0.25), ..UvTransform::IDENTITY };
        let moved = Texture { transform, wrap: [Wrap::Clamp, Wrap::Mirror], ..Texture::new(1) };
        let plain = Some(Texture::new(0));
        let result = packed(&[Material {
            metallic_texture: plain,
            roughness_texture: plain,
            sheen_color_texture: Some(moved),
            ..paint()
        }]);
        let [first, second] = bytemuck::cast_slice::<_, layout::Texture>(result.textures.bytes()) else {
            panic!("expected two entries");
        };
        assert_eq!((first.flags, second.grid.offset, second.origin), (0, 2, [0.5, 0.25]));
        let wraps = layout::TEXTURE_CLAMP_U | layout::TEXTURE_MIRROR_V;
        assert_eq!(second.flags, layout::TEXTURE_16_BIT | layout::TEXTURE_TRANSFORMED | wraps);
        assert_eq!(result.features, layout::FEATURE_OTHER_MAPS | layout::FEATURE_TEXTURE_FLAGS);
    }
}
