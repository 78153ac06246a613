//! Reading depth, mattes and the camera back from a frame's EXR.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use exr::meta::MetaData;
use exr::meta::attribute::AttributeValue;
use exr::prelude::{AnyChannels, FlatSamples, ReadChannels, ReadLayers};
use glam::{DMat4, Mat4};

use crate::film::ids;
use crate::output::passes::{DEPTH_OF_SKY, OBJECT_MATTES, attribute_name};

pub struct Header {
    pub matrices: Vec<(&'static str, DMat4)>,
    /// Of the objects that may have mattes.
    pub names: BTreeSet<String>,
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> String {
    format!("{}: {why}; remove it, and render the job again", path.display())
}

impl Header {
    pub fn read(path: &Path) -> Result<Header, String> {
        let file = MetaData::read_from_file(path, false).map_err(|error| damaged(path, error))?;
        let own = &file.headers[0].own_attributes;
        let stored = [("worldToCamera", own.world_to_camera), ("worldToNDC", own.world_to_normalized_device)];
        let matrices = stored.into_iter().filter_map(|(name, it)| Some((name, Mat4::from_cols_array(&it?).as_dmat4())));
        let names = match own.other.get(attribute_name(OBJECT_MATTES, "manifest").as_bytes()) {
            Some(AttributeValue::Text(text)) => {
                serde_json::from_slice(text.as_slice()).map_err(|it| damaged(path, it))?
            }
            _ => BTreeMap::<String, String>::new(),
        };
        Ok(Header { matrices: matrices.collect(), names: names.into_keys().collect() })
    }
}

pub struct Planes {
    path: PathBuf,
    channels: AnyChannels<FlatSamples>,
}

impl Planes {
    pub fn read(path: &Path) -> Result<Planes, String> {
        // Frames are read side by side already.
        let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
        let image = reader.first_valid_layer().all_attributes().non_parallel().from_file(path);
        Ok(Planes { path: path.into(), channels: image.map_err(|error| damaged(path, error))?.layer_data.channel_data })
    }

    fn floats(&self, name: &str) -> Option<&[f32]> {
        match &self.channels.list.iter().find(|channel| channel.name.as_slice() == name.as_bytes())?.sample_data {
            FlatSamples::F32(values) => Some(values),
            _ => None,
        }
    }

    /// In `unit`s, with 0 where there is nothing, and where it is too far. The count is of the latter.
    pub fn depth_codes(&self, unit: f64) -> Result<(Vec<u16>, usize), String> {
        let (depths, mut too_far) = (self.floats("depth.Z").ok_or_else(|| damaged(&self.path, "it has no depth"))?, 0);
        let code = |&depth: &f32| {
            let code =
                u16::try_from((f64::from(depth) / unit).round().max(1.0) as u64).ok().filter(|_| depth < DEPTH_OF_SKY);
            too_far += usize::from(code.is_none() && depth < DEPTH_OF_SKY);
            code.unwrap_or(0)
        };
        Ok((depths.iter().map(code).collect(), too_far))
    }

    /// Each pixel has the value of the thing that covers most of it, or 0 if all that is no thing covers more.
    pub fn mask(&self, instances: &BTreeMap<String, u16>) -> Vec<u16> {
        let values: HashMap<_, _> = instances.iter().map(|(name, &value)| (ids::id_of(name), value)).collect();
        let rank = |rank: usize| {
            let [id, coverage] = [["R", "G"], ["B", "A"]][rank % 2]
                .map(|it| self.floats(&format!("{OBJECT_MATTES}{:02}.{it}", rank / 2)));
            id.zip(coverage)
        };
        let ranks: Vec<_> = (0..).map_while(rank).collect();
        let pixel = |at: usize| {
            let covering = ranks.iter().take_while(|(_, coverages)| coverages[at] > 0.0);
            let mut things =
                covering.filter_map(|(ids, coverages)| Some((*values.get(&ids[at].to_bits())?, coverages[at])));
            let (value, most) = things.next().unwrap_or_default();
            let rest = 1.0 - most - things.map(|(_, coverage)| coverage).sum::<f32>();
            if most >= rest { value } else { 0 }
        };
        (0..self.channels.list[0].sample_data.len()).map(pixel).collect()
    }
}
