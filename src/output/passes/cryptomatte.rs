//! Layers of ids and their coverage, as Cryptomatte lays them out (Friedman and Jones, 2015).

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::layer::{Layer, Layers};
use crate::film::{BLOCK_WORDS, Channel, Film, Pixel, ids};
use crate::job::{Job, MAX_CRYPTOMATTE_LEVELS};

/// Lost ids are worth a warning where this share of the pixels may lack more than `NOTABLE_LOSS` of their coverage.
const NOTABLE_PIXELS: f64 = 0.001;
const NOTABLE_LOSS: f32 = 0.05;

/// Adds the layers `type_name`00, 01 and so on, and their attributes.
pub fn add(all: &mut Layers, job: &Job, film: &Film, type_name: &str, channel: Channel, names: &[String]) {
    let levels = usize::from(job.compositing.cryptomatte_levels);
    for index in 0..levels / 2 {
        let two_ranks = move |pixel: Pixel| {
            // Nearly every pixel sees one thing or none.
            let mut ids = pixel.ids(channel);
            match (ids.nth(2 * index), index, ids.next()) {
                (None, ..) => return [0.0; 4],
                (Some((id, count)), 0, None) => return [f32::from_bits(id), pixel.share(count), 0.0, 0.0],
                _ => {}
            }
            let ranks = ranked(pixel, channel);
            let pair = [0, 1].map(|rank| ranks[2 * index + rank]);
            bytemuck::cast(pair.map(|(id, count)| [f32::from_bits(id), pixel.share(count)]))
        };
        let layer = Layer::new(&format!("{type_name}{index:02}"), &["R", "G", "B", "A"], two_ranks);
        all.layers.push(layer.in_floats());
    }

    let manifest: BTreeMap<_, _> = names.iter().map(|name| (name, hex(name))).collect();
    let attributes = [
        ("conversion", "uint32_to_float32".into()),
        ("hash", "MurmurHash3_32".into()),
        ("manifest", serde_json::to_string(&manifest).expect("names are plain text")),
        ("name", type_name.into()),
    ];
    all.attributes.extend(attributes.map(|(key, text)| (attribute_name(type_name, key), text)));

    let slots = film.channels().place(channel).len() * BLOCK_WORDS;
    let is_crowded = |pixel: &Pixel| {
        let (ids, counted) = pixel.ids(channel).fold((0, 0), |(ids, counted), (_, count)| (ids + 1, counted + count));
        ids == slots && pixel.share(pixel.opaque_samples().saturating_sub(counted)) > NOTABLE_LOSS
    };
    let crowded = film.pixels_filling(channel).filter(is_crowded).count();
    if crowded as f64 > NOTABLE_PIXELS * film.grid().pixels() as f64 {
        let cure = if levels < MAX_CRYPTOMATTE_LEVELS { "; raise `cryptomatte_levels`" } else { "" };
        all.warnings.push(format!(
            "has {crowded} pixels with {slots} ids or more, where {type_name} leaves out the smallest things{cure}"
        ));
    }
}

pub fn attribute_name(type_name: &str, key: &str) -> String {
    format!("cryptomatte/{:.7}/{key}", hex(type_name))
}

fn hex(name: &str) -> String {
    format!("{:08x}", ids::id_of(name))
}

/// A pixel's ids with their counts, the commonest first, and then zeros.
fn ranked(pixel: Pixel, channel: Channel) -> [(u32, u32); 2 * MAX_CRYPTOMATTE_LEVELS] {
    let mut ranks = [(0, 0); _];
    let used = ranks.iter_mut().zip(pixel.ids(channel)).map(|(rank, found)| *rank = found).count();
    ranks[..used].sort_unstable_by_key(|&(id, count)| (Reverse(count), id));
    ranks
}
