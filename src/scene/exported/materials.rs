//! The materials that a frame's objects have in their slots.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use glam::{Vec3, Vec4};
use serde::Deserialize;
use serde_json::{Value, json};

use super::shaders::Compiler;
use super::usd::parameters;
use super::{Looks, overrides, quoted};
use crate::export::{Application, Frame, Prototype, Shaded};
use crate::scene::error::{Context, Result};
use crate::scene::limits::check_materials;
use crate::scene::{EmissionSampling, Material};
use crate::shader::blender::Owner;
use crate::shader::{DisplacementMethod, Property, Surroundings};

/// The order of a scene's materials. Those of objects that do not change come first, and so keep their indices.
pub struct MaterialList<'a> {
    application: Application,
    records: Vec<&'a Shaded>,
    /// By what a slot holds.
    indices: HashMap<Option<usize>, u32>,
    /// Those that some strand or sphere has.
    on_rounds: HashSet<u32>,
}

/// What a mesh with no slots, or an empty slot, is drawn with.
static DEFAULT_SURFACE: LazyLock<Shaded> =
    LazyLock::new(|| Shaded { name: "default_surface".into(), tree: Some(principled()), ..Shaded::default() });

/// There is always at least one.
pub fn slots_of(prototype: &Prototype) -> &[Option<usize>] {
    if prototype.materials.is_empty() { &[None] } else { &prototype.materials }
}

impl<'a> MaterialList<'a> {
    pub fn of(frame: &'a Frame) -> Result<MaterialList<'a>> {
        let mut prototypes: Vec<_> = frame.prototypes.iter().filter(|prototype| prototype.mesh.is_some()).collect();
        prototypes.sort_by_key(|prototype| prototype.changes);
        let (mut records, mut indices) = (Vec::new(), HashMap::new());
        for &slot in prototypes.into_iter().flat_map(slots_of) {
            indices.entry(slot).or_insert_with(|| {
                records.push(slot.map_or(&*DEFAULT_SURFACE, |index| &frame.materials[index]));
                records.len() as u32 - 1
            });
        }
        check_materials(records.len())?;
        let is_round = |it: &&Prototype| it.mesh.is_some_and(|mesh| frame.meshes[mesh].rounds.is_some());
        let on_rounds = frame.prototypes.iter().filter(is_round).flat_map(slots_of).map(|slot| indices[slot]).collect();
        Ok(MaterialList { application: frame.application, records, indices, on_rounds })
    }

    pub fn names(&self) -> Vec<String> {
        self.records.iter().map(|record| record.name.clone()).collect()
    }

    /// Of a slot of a prototype that has a mesh.
    pub fn index_of(&self, slot: Option<usize>) -> u32 {
        self.indices[&slot]
    }

    pub fn compile(&self, compiler: &mut Compiler, looks: &Looks, origin: Vec3) -> Result<Vec<Material>> {
        let (settings, names) = (looks.settings, self.names());
        let (changes, choices) = (overrides::of_each(&settings.shot.materials, &names), looks.choices(&names));
        let material = |(number, record): (u32, &&Shaded)| {
            let index = record.data.number("pass_index").unwrap_or(0.0) as f32;
            let properties = vec![(Property::MaterialIndex, Vec4::splat(index))];
            let has_uncorrected_bumps = record.data.flag("cycles.use_bump_map_correction") == Some(false);
            let has_opaque_shadows = record.data.flag("use_transparent_shadow") == Some(false);
            let surroundings = Surroundings {
                origin,
                properties,
                has_uncorrected_bumps,
                displacement: match record.data.text("displacement_method") {
                    Some("DISPLACEMENT") => DisplacementMethod::Displacement,
                    Some("BOTH") => DisplacementMethod::Both,
                    _ => DisplacementMethod::Bump,
                },
                is_on_round: self.on_rounds.contains(&number),
                has_cubic_grids: record.data.text("cycles.volume_interpolation") == Some("CUBIC"),
                aovs: settings.aovs.clone(),
                has_opaque_shadows,
                ..Surroundings::default()
            };
            if let Some(choice) = &choices[number as usize] {
                let shader = Some(choice.compile(&record.name, &surroundings, &mut compiler.notices)?);
                return Ok(Material { shader, ..Material::plain(&record.name) });
            }
            let mut tree = record.tree.as_ref().map_or_else(|| Cow::Owned(diffuse(record)), Cow::Borrowed);
            let apply = if self.application == Application::Usd { parameters::apply } else { overrides::apply };
            changes[number as usize].iter().try_for_each(|change| apply(change, &record.name, tree.to_mut()))?;
            let shader = compiler.compile(record, &tree, Owner::Material, surroundings)?;
            let sampling = record.data.get("cycles.emission_sampling").map(EmissionSampling::deserialize);
            let of_light = record.data.get("light").map(|light| match light["doubleSided"] == true {
                true => EmissionSampling::FrontBack,
                false => EmissionSampling::Front,
            });
            let own = sampling.transpose().at(|| format!("material {}", quoted(&record.name)))?;
            let emission_sampling = own.or(of_light).unwrap_or_default();
            Ok(Material { shader: Some(shader), emission_sampling, ..Material::plain(&record.name) })
        };
        (0..).zip(&self.records).map(material).collect()
    }
}

/// A material that does not use nodes has only its colour in the viewport.
fn diffuse(record: &Shaded) -> Value {
    let color = record.data.get("diffuse_color").cloned().unwrap_or_else(|| json!([0.8, 0.8, 0.8]));
    let inputs = [socket("Color", "RGBA", color), socket("Roughness", "VALUE", 0.0), socket("Normal", "VECTOR", ())];
    tree_of("ShaderNodeBsdfDiffuse", json!({}), inputs)
}

/// As the node is when it is added.
fn principled() -> Value {
    let values = [
        ("Metallic", 0.0),
        ("Roughness", 0.5),
        ("IOR", 1.5),
        ("Alpha", 1.0),
        ("Diffuse Roughness", 0.0),
        ("Subsurface Weight", 0.0),
        ("Subsurface Scale", 0.05),
        ("Subsurface Anisotropy", 0.0),
        ("Specular IOR Level", 0.5),
        ("Anisotropic", 0.0),
        ("Anisotropic Rotation", 0.0),
        ("Transmission Weight", 0.0),
        ("Coat Weight", 0.0),
        ("Coat Roughness", 0.03),
        ("Coat IOR", 1.5),
        ("Sheen Weight", 0.0),
        ("Sheen Roughness", 0.5),
        ("Emission Strength", 0.0),
        ("Thin Film Thickness", 0.0),
        ("Thin Film IOR", 1.33),
    ];
    let whites = ["Specular Tint", "Coat Tint", "Sheen Tint", "Emission Color"];
    let inputs = (values.into_iter().map(|(name, value)| socket(name, "VALUE", value)))
        .chain(whites.map(|name| socket(name, "RGBA", [1.0, 1.0, 1.0])))
        .chain(["Normal", "Tangent", "Coat Normal", "Subsurface Radius"].map(|name| socket(name, "VECTOR", ())))
        .chain([socket("Base Color", "RGBA", [0.8, 0.8, 0.8])]);
    let properties = json!({"distribution": "MULTI_GGX", "subsurface_method": "RANDOM_WALK"});
    tree_of("ShaderNodeBsdfPrincipled", properties, inputs)
}

fn socket(identifier: &str, kind: &str, value: impl Into<Value>) -> Value {
    json!({"identifier": identifier, "type": kind, "value": value.into()})
}

/// One BSDF, linked to the output.
fn tree_of(kind: &str, properties: Value, inputs: impl IntoIterator<Item = Value>) -> Value {
    let (inputs, outputs) = (Vec::from_iter(inputs), [socket("BSDF", "SHADER", ())]);
    let surface = json!({"identifier": "Surface", "type": "SHADER", "link": [0, 0]});
    json!({"output": 1, "nodes": [
        {"name": "BSDF", "type": kind, "properties": properties, "inputs": inputs, "outputs": outputs},
        {"name": "Output", "type": "ShaderNodeOutputMaterial", "inputs": [surface]},
    ]})
}
