//! The images of an export's frames, decoded once for as long as frames go on reading them.

#[cfg(test)]
mod tests;
mod texels;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::quoted;
use crate::export;
use crate::scene::error::{Context, Result, ensure};
use crate::scene::model::image::{FIRST_UDIM, UDIM_COLUMNS, UDIM_ROWS};
use crate::scene::{Bitmap, ContentId, Image, Notice, Shared, Texels, Tiled};

#[derive(Default)]
pub struct Images {
    /// Those of the last frame.
    known: HashMap<ContentId, Loaded>,
}

struct Loaded {
    image: Shared<Image>,
    /// They lack the image's name, which is no part of its content.
    notices: Vec<Notice>,
}

impl Images {
    /// One for each of the frame's images. Those that are not `used` are a single texel.
    pub fn load(
        &mut self,
        frame: &export::Frame,
        used: &BTreeSet<u32>,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Shared<Image>>> {
        let (limit, unused) = (size_limit(frame), export::Image::default());
        let records = (0..).zip(&frame.images).map(|(index, it)| if used.contains(&index) { it } else { &unused });
        // A sky's table is no picture, and cannot be shrunk.
        let limit = |record: &export::Image| limit.filter(|_| record.data.text("source") != Some("SKY"));
        let records: Vec<_> = records.map(|record| (content_id(record, limit(record)), record)).collect();
        let wanted: BTreeMap<[u8; 32], _> = records.iter().map(|&(id, record)| (id.0, record)).collect();
        self.known.retain(|id, _| wanted.contains_key(&id.0));
        let fresh = wanted.into_par_iter().map(|(id, record)| (ContentId(id), record));
        let fresh = fresh.filter(|(id, _)| !self.known.contains_key(id));
        let results: Vec<_> = fresh.map(|(id, record)| decode(id, record, &frame.arrays, limit(record))).collect();
        for result in results {
            let loaded = result?;
            self.known.insert(loaded.image.id(), loaded);
        }
        for (id, record) in &records {
            notices.extend(self.known[id].notices.iter().map(|notice| {
                let message = format!("image {}: {}", quoted(&record.name), notice.message());
                if matches!(notice, Notice::Missing(_)) { Notice::Missing(message) } else { Notice::Warning(message) }
            }));
        }
        Ok(records.iter().map(|(id, _)| self.known[id].image.clone()).collect())
    }
}

/// The longest side that the file's Simplify panel allows.
fn size_limit(frame: &export::Frame) -> Option<u32> {
    let scene = &frame.settings.scene;
    let limit = scene.text("cycles.texture_limit_render")?.parse().ok();
    limit.filter(|&limit| limit > 0 && scene.flag("render.use_simplify") == Some(true))
}

fn content_id(record: &export::Image, limit: Option<u32>) -> ContentId {
    let reading = (record.tiled, record.packed, record.data.text("alpha_mode"), limit);
    ContentId(blake3::hash(format!("{reading:?} {:?}", record.tiles).as_bytes()).into())
}

/// Cycles shows an image that is missing, or that it cannot read, in magenta.
fn magenta() -> Bitmap {
    Bitmap::new(1, 1, 4, Texels::U8(vec![255, 0, 255, 255]))
}

fn decode(id: ContentId, record: &export::Image, arrays: &export::Arrays, limit: Option<u32>) -> Result<Loaded> {
    let results: Vec<_> = record.tiles.par_iter().map(|tile| texels::read(record, tile, arrays, limit)).collect();
    let (mut tiles, mut notices) = (BTreeMap::new(), Vec::new());
    for (tile, result) in record.tiles.iter().zip(results) {
        let place = if record.tiled { format!("tile {}: ", tile.number) } else { String::new() };
        let (bitmap, notice) = match result.at(|| format!("image {}", quoted(&record.name)))? {
            Ok((bitmap, warning)) => (bitmap, warning.map(|text| Notice::Warning(format!("{place}{text}")))),
            Err(cause) => (magenta(), Some(Notice::Missing(format!("{place}{cause}; it is rendered in magenta")))),
        };
        let index = if record.tiled { tile.number.wrapping_sub(FIRST_UDIM) } else { 0 };
        ensure!(
            index < UDIM_COLUMNS * UDIM_ROWS,
            "image {}: {place}no UDIM has that number; renumber it",
            quoted(&record.name)
        );
        tiles.insert(index, bitmap);
        notices.extend(notice);
    }
    let image = if record.tiled && !tiles.is_empty() {
        Tiled::Udim(tiles)
    } else {
        Tiled::Single(tiles.into_values().next().unwrap_or_else(magenta))
    };
    Ok(Loaded { image: Shared::with_id(id, image), notices })
}
