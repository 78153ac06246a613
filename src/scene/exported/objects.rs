//! What a copy of an object takes from that object, and what from the one that instances it.

use std::collections::{HashMap, HashSet};

use glam::{Vec3, Vec4};

use super::hash;
use super::links::Linking;
use crate::export::{self, Frame, Instances, Particle, Rna};
use crate::scene::error::Result;
use crate::scene::settings::LightGroup;
use crate::scene::{ObjectLinks, ObjectTraits, Objects, RayKinds};
use crate::shader::Property;

/// An object that is not instanced is its own instancer.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub own: &'a export::Object,
    pub instancer: &'a export::Object,
}

impl<'a> Pair<'a> {
    pub fn of(frame: &'a Frame, row: &export::Instance) -> Pair<'a> {
        let own = frame.prototypes[row.prototype].object;
        Pair { own: &frame.objects[own], instancer: &frame.objects[row.parent.unwrap_or(own)] }
    }

    pub fn hidden_from(self) -> RayKinds {
        let switches = [
            ("visible_camera", RayKinds::CAMERA),
            ("visible_shadow", RayKinds::SHADOW),
            ("visible_diffuse", RayKinds::DIFFUSE),
            ("visible_glossy", RayKinds::GLOSSY),
            ("visible_transmission", RayKinds::TRANSMISSION),
        ];
        let is_off = |name: &str| [self.own, self.instancer].iter().any(|it| it.data.flag(name) == Some(false));
        let is_indirect = self.instancer.indirect_only && !self.instancer.holdout;
        let first = if is_indirect { RayKinds::CAMERA } else { RayKinds::NONE };
        switches.into_iter().filter(|(name, _)| is_off(name)).fold(first, |all, (_, kind)| all | kind)
    }

    pub fn traits(self, groups: &[LightGroup], links: ObjectLinks) -> ObjectTraits {
        let number = |path| self.own.data.number(path).map(|number| number as f32).filter(|it| it.is_finite());
        let color = |channel: usize| self.instancer.data.get("color").and_then(|color| color[channel].as_f64());
        let named =
            self.own.attributes.iter().map(|(name, value)| (Property::OfObject(name.clone()), Vec4::from(*value)));
        let fixed = [
            (Property::Color, Vec4::from([0, 1, 2, 3].map(|channel| color(channel).unwrap_or(1.0) as f32))),
            (Property::ObjectIndex, Vec4::splat(number("pass_index").unwrap_or(0.0))),
        ];
        // Blender 4 keeps these among Cycles' own settings.
        let shading = number("shadow_terminator_shading_offset").or(number("cycles.shadow_terminator_offset"));
        let geometry =
            number("shadow_terminator_geometry_offset").or(number("cycles.shadow_terminator_geometry_offset"));
        let has_group = self.own.data.text("lightgroup").is_some_and(|name| !name.is_empty());
        ObjectTraits {
            properties: fixed.into_iter().chain(named).collect(),
            is_holdout: self.instancer.holdout,
            is_catcher: [self.own, self.instancer].iter().any(|it| it.data.flag("is_shadow_catcher") == Some(true)),
            is_hidden_from_volumes: self.own.data.flag("visible_volume_scatter") == Some(false),
            light_group: light_group(if has_group { &self.own.data } else { &self.instancer.data }, groups),
            terminator_shading: shading.unwrap_or(0.0),
            terminator_geometry: geometry.unwrap_or(0.1),
            links,
        }
    }
}

/// Of an object or a world, if the job has a group of that name.
pub fn light_group(data: &Rna, groups: &[LightGroup]) -> Option<u8> {
    let name = data.text("lightgroup")?;
    groups.iter().position(|group| group.name == name).map(|index| index as u8)
}

/// The rows of a table as copies, with the pair behind each of their traits. `wanted` says which columns to fill.
pub fn of_table<'a>(
    frame: &'a Frame,
    table: &Instances,
    rows: &[export::Instance],
    groups: &[LightGroup],
    wanted: Option<&HashSet<&Property>>,
) -> Result<(Objects, Vec<Pair<'a>>)> {
    let linking = Linking::new(&frame.objects)?;
    let (mut pairs, mut traits, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    let index = |row: &export::Instance| {
        let (pair, own) = (Pair::of(frame, row), frame.prototypes[row.prototype].object);
        *known.entry((own, row.parent)).or_insert_with(|| {
            pairs.push(pair);
            traits.push(pair.traits(groups, linking.of(own, row.parent)));
            pairs.len() as u32 - 1
        })
    };
    let copies = rows.iter().map(index).collect();
    let columns = columns(frame, table, rows, |property| wanted.is_none_or(|wanted| wanted.contains(property)))?;
    Ok((Objects { traits, copies, columns, ..Objects::default() }, pairs))
}

fn columns(
    frame: &Frame,
    table: &Instances,
    rows: &[export::Instance],
    is_wanted: impl Fn(&Property) -> bool,
) -> Result<Vec<(Property, Vec<Vec4>)>> {
    let mut columns = Vec::new();
    let mut add = |property: Property, value: &dyn Fn(usize) -> Vec4| {
        if is_wanted(&property) {
            let sound = |row| Some(value(row)).filter(|it| it.is_finite()).unwrap_or(Vec4::ZERO);
            columns.push((property, (0..rows.len()).map(sound).collect()));
        }
    };
    add(Property::Random, &|row| {
        let row = &rows[row];
        let bits = if row.parent.is_some() { row.random_id } else { hash::of_name(&Pair::of(frame, row).own.name) };
        Vec4::splat(hash::to_unit(bits))
    });
    // Cycles takes a half off where Blender's other engines add it.
    let generated = |row: &export::Instance| if row.parent.is_some() { row.orco * 0.5 - 0.5 } else { Vec3::ZERO };
    add(Property::InstancerGenerated, &|row| generated(&rows[row]).extend(0.0));
    add(Property::InstancerUv, &|row| rows[row].uv.extend(0.0).extend(0.0));
    for (name, array) in &table.attributes {
        let values: Vec<[f32; 4]> = frame.arrays.read(array)?;
        add(Property::OfInstancer(name.clone()), &|row| Vec4::from(values[row]));
    }
    if let Some(array) = &table.particles {
        let all: Vec<Particle> = frame.arrays.read(array)?;
        let random = |it: &Particle| hash::to_unit(hash::of_words(&[it.index as u32, 0]));
        add(Property::Particle, &|row| Vec4::new(all[row].index, all[row].age, all[row].lifetime, all[row].size));
        add(Property::ParticleLocation, &|row| all[row].location.extend(random(&all[row])));
        add(Property::ParticleVelocity, &|row| all[row].velocity.extend(0.0));
        add(Property::ParticleAngularVelocity, &|row| all[row].angular_velocity.extend(0.0));
    }
    Ok(columns)
}
