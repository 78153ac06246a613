//! From glTF materials and textures to the scene's, each made when a primitive first asks for it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::json::{TextureInfo, Whole, element};
use super::properties::{
    ANISOTROPY, GROUPS, IRIDESCENCE, METALLIC_ROUGHNESS, Property, SPECULAR_GLOSSINESS, UV_TRANSFORM,
};
use super::{File, container};
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::import::Library;
use crate::scene::import::images::{Content, Recipe, Source};
use crate::scene::limits::{MAX_FACTOR, check_materials};
use crate::scene::source::ImportFeature;
use crate::scene::{AlphaMode, Material, Notice, Texture, Wrap};

const NEAREST: usize = 9728;

/// What a material needs of the meshes that use it.
#[derive(Clone, Default)]
pub struct Needs {
    /// The file's sets of coordinates that become the mesh's first and second.
    pub uv_sets: Vec<usize>,
    pub tangents: bool,
}

impl Needs {
    fn of_any(library: &Library) -> Needs {
        Needs { uv_sets: Vec::from_iter(library.keeps_uvs.then_some(0)), tangents: library.keeps_uvs }
    }
}

#[derive(Default)]
pub struct Materials {
    /// By the file's index. `None` is the default material.
    made: HashMap<Option<usize>, (u32, Needs)>,
    images: HashMap<usize, u32>,
}

impl Materials {
    /// The scene's number for one of the file's materials, if anything uses it.
    pub fn number(&self, index: usize) -> Option<usize> {
        self.made.get(&Some(index)).map(|(number, _)| *number as usize)
    }

    pub fn get(&mut self, file: &File, index: Option<Whole>, library: &mut Library) -> Result<(u32, Needs)> {
        let key = index.map(|index| index.0);
        if !self.made.contains_key(&key) {
            let (material, needs) = match index {
                Some(index) => {
                    let json = element(&file.document.materials, "materials", index)?;
                    self.convert(file, json, library).at(|| format!("materials[{}]", index.0))?
                }
                None => (Material { name: "default".into(), ..Material::default() }, Needs::of_any(library)),
            };
            check_materials(library.materials.len() + 1)?;
            self.made.insert(key, (library.add_material(material), needs));
        }
        Ok(self.made[&key].clone())
    }

    fn convert(&mut self, file: &File, json: &Value, library: &mut Library) -> Result<(Material, Needs)> {
        let mut material = outline(json)?;
        let mut needs = Needs::default();
        // Specular-glossiness is a dielectric whose specular colour alone decides its reflectance.
        let is_glossy = json.pointer(SPECULAR_GLOSSINESS).is_some();
        if is_glossy {
            (material.metallic, material.roughness, material.ior) = (0.0, 0.0, Material::MAX_IOR);
        }
        let is_left_out = |pointer| {
            (is_glossy && pointer == METALLIC_ROUGHNESS) || (file.ignores_iridescence && pointer == IRIDESCENCE)
        };
        for group in GROUPS.iter().filter(|group| !is_left_out(group.pointer)) {
            let Some(json) = json.pointer(group.pointer) else { continue };
            set_properties(&mut material, group.factors, json)?;
            for (pointer, slot) in group.textures {
                if let Some(info) = json.pointer(pointer) {
                    *slot(&mut material) = self.texture(file, info, &mut needs, library).at(|| &pointer[1..])?;
                }
            }
        }
        if let Some(texture) = material.specular_color_texture.filter(|_| is_glossy)
            && let Recipe::Plain(source) = library.images[texture.image as usize].clone()
        {
            let image = library.add_image(Recipe::Glossiness(source, 1.0 - material.roughness.clamp(0.0, 1.0)));
            (material.roughness, material.roughness_texture) = (1.0, Some(Texture { image, ..texture }));
        }
        if json.pointer("/extensions/KHR_materials_transmission").is_some() && glass_is_solid(file) {
            material.thickness = material.thickness.max(1.0);
            let file = file.path.display();
            library.notify(Notice::Info(format!(
                "{file}: its glass is solid, as in Cycles, since Blender wrote it without KHR_materials_volume"
            )));
        }
        if is_empty(json) && file.is_from_blender() {
            let (file, name) = (file.path.display(), &material.name);
            library.notify(Notice::Warning(format!(
                "{file}: the material `{name}` is empty, so it is rough white metal; Blender writes that for nodes that \
                 glTF cannot hold, so render the .blend itself"
            )));
        }
        // Animation may raise anisotropy from zero.
        needs.tangents = material.needs_tangents() || json.pointer(ANISOTROPY).is_some() || library.keeps_uvs;
        if needs.tangents && needs.uv_sets.is_empty() {
            needs.uv_sets.push(0);
        }
        Ok((material, needs))
    }

    /// `None` for a texture that cannot be used, which the user has been warned of.
    fn texture(
        &mut self,
        file: &File,
        json: &Value,
        needs: &mut Needs,
        library: &mut Library,
    ) -> Result<Option<Texture>> {
        let info = TextureInfo::deserialize(json).map_err(|cause| error!("{cause}"))?;
        let index = info.index.ok_or_else(|| error!("it has no `index`"))?;
        let declared = element(&file.document.textures, "textures", index)?;
        let place = || format!("textures[{}]", index.0);
        // An image that stands in for a compressed one is at least as good.
        let plain = declared.source.or(declared.extensions.webp.as_ref().map(|webp| webp.source));
        let basis = declared.extensions.basisu.as_ref().filter(|_| plain.is_none() && !file.ignores_basisu);
        library.features.extend(basis.map(|_| ImportFeature::BasisTexture));
        let Some(image) = plain.or(basis.map(|basis| basis.source)) else {
            library.report(
                Notice::Unsupported,
                file.path,
                format_args!("{} has no image that is read, and is left out", place()),
            );
            return Ok(None);
        };
        let Whole(set) = info.extensions.transform.tex_coord.unwrap_or(info.tex_coord);
        if !needs.uv_sets.contains(&set) && needs.uv_sets.len() < 2 {
            needs.uv_sets.push(set);
        }
        let Some(uv_set) = needs.uv_sets.iter().position(|&known| known == set) else {
            let why = "its material already uses two other sets of texture coordinates";
            library.report(Notice::Unsupported, file.path, format_args!("{} is left out, because {why}", place()));
            return Ok(None);
        };
        let sampler = declared.sampler.map(|sampler| element(&file.document.samplers, "samplers", sampler));
        let sampler = sampler.transpose().at(place)?.copied().unwrap_or_default();
        let mut texture = Texture {
            uv_set: uv_set as u32,
            wrap: [wrap(sampler.wrap_s).at(place)?, wrap(sampler.wrap_t).at(place)?],
            nearest: sampler.mag_filter == Some(Whole(NEAREST)),
            ..Texture::new(self.image(file, image, library).at(place)?)
        };
        set_properties(&mut texture.transform, UV_TRANSFORM, json)?;
        Ok(Some(texture))
    }

    fn image(&mut self, file: &File, index: Whole, library: &mut Library) -> Result<u32> {
        if let Some(&number) = self.images.get(&index.0) {
            return Ok(number);
        }
        let image = element(&file.document.images, "images", index)?;
        let name = format!("images[{}]", index.0);
        let content = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => {
                element(&file.views, "bufferViews", view).map(|bytes| Content::Embedded(bytes[..].into()))
            }
            (Some(uri), None) => container::resolve_image(file.path, uri, &mut library.finder),
            (None, None) => Err(error!("it has neither `uri` nor `bufferView`")),
        };
        let place = format!("{}: {name}", file.path.display());
        let source = Source { content: content.at(|| &name)?, place, ignores_tags: true };
        Ok(*self.images.entry(index.0).or_insert(library.add_image(Recipe::Plain(source))))
    }
}

/// Whether it says nothing of how it looks.
fn is_empty(material: &Value) -> bool {
    let says_nothing = |(key, value): (&String, &Value)| {
        ["name", "doubleSided", "extras"].contains(&key.as_str()) || value.as_object().is_some_and(|it| it.is_empty())
    };
    material.as_object().is_some_and(|keys| keys.iter().all(says_nothing))
}

/// Glass always refracts in Blender, but by default it is exported as what glTF calls a thin wall. A file that has
/// volumes anywhere knows the difference.
fn glass_is_solid(file: &File) -> bool {
    let has_volumes = file.document.extensions_used.iter().any(|name| name == "KHR_materials_volume");
    file.is_from_blender() && !has_volumes
}

/// What a material says other than in numbers and textures.
fn outline(json: &Value) -> Result<Material> {
    ensure!(json.is_object(), "it is not an object");
    let alpha_mode = match &json["alphaMode"] {
        mode if mode.is_null() || mode == "OPAQUE" => AlphaMode::Opaque,
        mode if mode == "MASK" => AlphaMode::Mask,
        mode if mode == "BLEND" => AlphaMode::Blend,
        mode => return Err(error!("alphaMode is {mode}, but must be OPAQUE, MASK or BLEND")),
    };
    let double_sided = Option::<bool>::deserialize(&json["doubleSided"]).at(|| "doubleSided")?;
    Ok(Material {
        name: json["name"].as_str().unwrap_or_default().to_owned(),
        alpha_mode,
        double_sided: double_sided.unwrap_or(false),
        unlit: json.pointer("/extensions/KHR_materials_unlit").is_some(),
        ..Material::default()
    })
}

fn set_properties<T>(target: &mut T, properties: &[Property<T>], json: &Value) -> Result<()> {
    for &(pointer, width, set) in properties {
        let Some(value) = json.pointer(pointer).filter(|value| !value.is_null()) else { continue };
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        // Writers use the largest float to mean "no attenuation".
        let number = |item: &Value| item.as_f64().map(|number| (number as f32).clamp(-MAX_FACTOR, MAX_FACTOR));
        let numbers = items.iter().map(number).collect::<Option<Vec<f32>>>().filter(|numbers| numbers.len() == width);
        let wanted = if width == 1 { "a number".to_owned() } else { format!("{width} numbers") };
        set(target, &numbers.ok_or_else(|| error!("{} must be {wanted}", &pointer[1..]))?);
    }
    Ok(())
}

fn wrap(mode: Option<Whole>) -> Result<Wrap> {
    match mode.map(|mode| mode.0) {
        None | Some(10497) => Ok(Wrap::Repeat),
        Some(33071) => Ok(Wrap::Clamp),
        Some(33648) => Ok(Wrap::Mirror),
        Some(other) => Err(error!("its sampler has {other} as a wrap mode")),
    }
}
