//! The table of links between lights and objects.

use std::collections::BTreeMap;
use std::io;

use crate::kernel::layout::{self, Features};
use crate::pack::Buffer;
use crate::scene::{Instance, Light, LightLink, Scene};

/// Each distinct link once, for `SLOT_LIGHT_LINKS`.
#[derive(Clone, PartialEq)]
pub struct LinkTable {
    links: Vec<LightLink>,
    places: BTreeMap<LightLink, u16>,
}

impl LinkTable {
    pub fn of(scene: &Scene) -> Self {
        let mut table = Self { links: Vec::new(), places: BTreeMap::new() };
        let of_lamps = scene.lights.iter().filter_map(Light::lamp).map(|lamp| lamp.link);
        let of_objects = scene.objects.traits.iter().map(|traits| traits.links.own);
        for link in std::iter::once(LightLink::default()).chain(of_lamps).chain(of_objects) {
            table.add(link);
        }
        table
    }

    /// Once the table is full, any other link counts as the first, which reaches everything. A source has fewer than
    /// that, so it can only loosen the light tree.
    pub fn add(&mut self, link: LightLink) -> u16 {
        if let Ok(place) = self.links.len().try_into()
            && !self.places.contains_key(&link)
        {
            self.places.insert(link, place);
            self.links.push(link);
        }
        self.place_of(link)
    }

    pub fn place_of(&self, link: LightLink) -> u16 {
        self.places.get(&link).copied().unwrap_or(0)
    }

    pub fn of_instance(&self, instance: &Instance, scene: &Scene) -> layout::ObjectLinks {
        let links = scene.objects.traits_of(instance.copy).map(|traits| traits.links).unwrap_or_default();
        layout::ObjectLinks { light_set: links.light_set, shadow_set: links.shadow_set, link: self.place_of(links.own) }
    }

    pub fn features(&self) -> Features {
        let is_partial = |sets: fn(&LightLink) -> u64| Features::from(self.links.iter().any(|it| sets(it) != u64::MAX));
        (is_partial(|link| link.lit) * layout::FEATURE_LIGHT_LINKING)
            | (is_partial(|link| link.blocking) * (layout::FEATURE_SHADOW_LINKING | layout::FEATURE_VISIBILITY))
    }

    pub fn buffer(&self) -> io::Result<Buffer> {
        let packed = self.links.iter().map(|&LightLink { lit, blocking }| layout::LightLink { lit, blocking });
        Buffer::new(&packed.collect::<Vec<_>>())
    }
}
