//! What a data set needs of finished frames: cameras, masks, boxes and depth. docs/data-sets.md has the formats.

mod coco;
mod layers;
mod pose;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Map, Value, json};

pub use self::coco::Coco;
use self::coco::Sighting;
use self::layers::{Header, Planes};
use self::pose::Pose;
use super::formats::png;
use super::passes::matrices;
use super::read;
use super::view::Codes;
use crate::job::{Job, Output, OutputFormat, Pass, real_path, relative_path};
use crate::scene::FrameMetadata;
use crate::scene::settings::Naming;
use crate::storage;

const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Storage(#[from] storage::Error),
    #[error("{0}")]
    Frame(String),
}

/// One job's labels, and where they go.
pub struct Labeller<'a> {
    pub job: &'a Job,
    /// It is absolute.
    pub folder: &'a Path,
    /// The depth that one code of a PNG stands for.
    pub depth_unit: f64,
}

/// What is found in one frame.
struct Labelled {
    record: Map<String, Value>,
    image: PathBuf,
    sightings: Vec<Sighting>,
    /// Pixels that are too far for the depth PNG.
    too_far: usize,
}

impl Labeller<'_> {
    fn exr(&self) -> Option<&Output> {
        self.job.outputs.iter().find(|output| output.format == OutputFormat::Exr)
    }

    pub fn has(&self, pass: Pass) -> bool {
        self.exr().is_some() && self.job.compositing.passes.contains(&pass)
    }

    /// Whether the frames' cameras must come from the scene. An exporter is not worth starting for what an EXR says.
    pub fn needs_metadata(&self) -> bool {
        self.job.external.is_none() || self.exr().is_none()
    }

    /// Writes `transforms.json` and the PNGs, and adds the frames to `coco`, which goes in `coco_folder`. Gives warnings.
    pub fn write(
        &self,
        frames: &[(i64, Option<FrameMetadata>)],
        coco: &mut Coco,
        coco_folder: &Path,
    ) -> Result<Vec<String>, Error> {
        let instances = self.instances(frames)?;
        let label =
            |(frame, metadata): &(i64, Option<FrameMetadata>)| self.label(*frame, metadata.as_ref(), &instances);
        let labelled: Vec<_> = frames.par_iter().map(label).collect::<Result<_, _>>()?;

        let (mut all, records): (Map<_, _>, Vec<_>) = (Map::new(), labelled.iter().map(|it| &it.record).collect());
        // Nerfstudio takes what stands at the top for every frame, and looks in the frames for the rest.
        for key in pose::INTRINSICS {
            let shared = records[0].get(key).filter(|&first| records.iter().all(|it| it.get(key) == Some(first)));
            all.extend(shared.map(|value| (key.into(), value.clone())));
        }
        all.insert("tilefarm_labels".into(), VERSION.into());
        all.insert("up".into(), json!(self.job.shot.up_axis().vector().to_array()));
        all.insert("frames".into(), json!(records));
        if self.has(Pass::Depth) {
            all.insert("depth_unit_scale_factor".into(), self.depth_unit.into());
        }
        if self.has(Pass::CryptomatteObject) {
            let instance = |(name, value): (&String, &u16)| json!({"mask_value": value, "name": name, "category": self.category(name)});
            all.insert("instances".into(), instances.iter().map(instance).collect());
        }
        storage::write(&self.folder.join("transforms.json"), &[format!("{:#}\n", Value::from(all))])?;

        instances.keys().for_each(|name| _ = coco.category_id(&self.category(name)));
        let too_far: usize = labelled.iter().map(|it| it.too_far).sum();
        for Labelled { image, sightings, .. } in labelled {
            let classed = sightings.into_iter().map(|it| (self.category(&it.name), it));
            coco.add(relative_path(coco_folder, &image).to_string_lossy().into(), self.job.window().size, classed);
        }
        let farthest = self.depth_unit * f64::from(u16::MAX);
        let warning = format!("{too_far} pixels are deeper than {farthest:.3}, and have no depth; raise --depth-unit");
        Ok((too_far > 0).then_some(warning).into_iter().collect())
    }

    /// Each thing's value in the masks, which is the same in every frame. The ground and the lights are not things.
    fn instances(&self, frames: &[(i64, Option<FrameMetadata>)]) -> Result<BTreeMap<String, u16>, Error> {
        let Some(exr) = self.exr().filter(|_| self.has(Pass::CryptomatteObject)) else { return Ok(BTreeMap::new()) };
        let of_frame = |(frame, _): &(i64, _)| Ok(Header::read(&exr.path(*frame))?.names);
        let both = |mut one: BTreeSet<String>, other: BTreeSet<String>| {
            one.extend(other);
            Ok(one)
        };
        let mut names = frames.par_iter().map(of_frame).try_reduce(BTreeSet::new, both).map_err(Error::Frame)?;
        self.job.shot.added_names().for_each(|name| _ = names.remove(name));
        if names.len() > u16::MAX.into() {
            let (count, cure) = (names.len(), "give its files a `name`, which joins their objects");
            return Err(Error::Frame(format!("it has {count} objects, and a mask holds {}; {cure}", u16::MAX)));
        }
        Ok(names.into_iter().zip(1..=u16::MAX).collect())
    }

    fn category(&self, name: &str) -> String {
        let without_number = |name: &str| {
            // A prim is called by its path.
            let name = name.strip_prefix('/').and_then(|path| path.rsplit('/').next()).unwrap_or(name);
            match name.rsplit_once('.') {
                Some((bare, number)) if !bare.is_empty() && number.parse::<u32>().is_ok() => bare.to_owned(),
                _ => name.to_owned(),
            }
        };
        let of_file = self.job.shot.files.iter().enumerate().find_map(|(place, file)| {
            let model = self.job.model.as_ref().filter(|_| place == 0).map(|model| model.name.clone());
            let usual = match &file.naming {
                Naming::Whole(own) if own == name => model.or(Some(file.path.file_stem()?.to_string_lossy().into()))?,
                Naming::Parts(own) => without_number(name.strip_prefix(own.as_str())?.strip_prefix('/')?),
                _ => return None,
            };
            Some(file.category.clone().unwrap_or(usual))
        });
        of_file.unwrap_or_else(|| without_number(name))
    }

    fn label(
        &self,
        frame: i64,
        metadata: Option<&FrameMetadata>,
        instances: &BTreeMap<String, u16>,
    ) -> Result<Labelled, Error> {
        let (job, exr) = (self.job, self.exr().map(|exr| exr.path(frame)));
        let matrices = match (metadata, &exr) {
            (Some(it), _) => matrices::exact(&(it.camera)(it.origin), it.origin, job.resolution),
            (None, Some(exr)) => Header::read(exr).map_err(Error::Frame)?.matrices,
            (None, None) => Vec::new(),
        };
        let no_pose =
            || Error::Frame(format!("frame {frame} is a panorama, which has no intrinsics; use another camera"));
        let mut record = Pose::of(&matrices, job.resolution, job.window()).ok_or_else(no_pose)?.record();
        let image = self.image(frame)?;
        record.extend([
            ("frame".into(), frame.into()),
            ("file_path".into(), relative_path(self.folder, &image).to_string_lossy().into()),
        ]);

        if let Some(view) = job.views.as_ref().and_then(|views| views.get(frame)) {
            let map = view.map().map(|file| relative_path(self.folder, file).to_string_lossy().into_owned());
            record.extend(map.map(|path| ("environment_path".into(), path.into())));
            record.insert("environment_rotation".into(), view.rotation.into());
        }

        let (has_depth, has_mattes) = (self.has(Pass::Depth), self.has(Pass::CryptomatteObject));
        let mut labelled = Labelled { record, image, sightings: Vec::new(), too_far: 0 };
        let Some(exr) = exr.filter(|_| has_depth || has_mattes) else { return Ok(labelled) };
        let planes = Planes::read(&exr).map_err(Error::Frame)?;
        if has_depth {
            let codes;
            (codes, labelled.too_far) = planes.depth_codes(self.depth_unit).map_err(Error::Frame)?;
            labelled.record.insert("depth_file_path".into(), self.write_grey("depth", frame, &codes, 16)?.into());
        }
        if has_mattes {
            let (mask, bits) = (planes.mask(instances), if instances.len() > u8::MAX.into() { 16 } else { 8 });
            labelled.record.insert("mask_path".into(), self.write_grey("masks", frame, &mask, bits)?.into());
            labelled.sightings = coco::sightings(&mask, job.window().size, instances);
        }
        Ok(labelled)
    }

    /// The frame's own PNG or JPEG, or else a PNG that is made for it.
    fn image(&self, frame: i64) -> Result<PathBuf, Error> {
        let output = read::by_preference(self.job).next().expect("a job has an output");
        if output.format != OutputFormat::Exr {
            return Ok(output.path(frame));
        }
        let unreadable = || Error::Frame(format!("cannot read {}; render it again", output.path(frame).display()));
        let bytes = read::shown(self.job, output, frame).ok_or_else(unreadable)?.into_raw();
        Ok(self.folder.join(self.write_png("images", frame, 3, 8, bytes)?))
    }

    fn write_grey(&self, kind: &str, frame: i64, values: &[u16], bits: u8) -> Result<String, Error> {
        let bytes = values.iter().flat_map(|value| value.to_be_bytes().into_iter().skip(usize::from(bits == 8)));
        self.write_png(kind, frame, 1, bits, bytes.collect())
    }

    /// Gives its path from the folder.
    fn write_png(&self, kind: &str, frame: i64, channels: usize, bits: u8, bytes: Vec<u8>) -> Result<String, Error> {
        let (name, size) = (format!("{kind}/{frame:04}.png"), self.job.window().size);
        let path = self.folder.join(&name);
        if self.job.outputs.iter().any(|output| real_path(&output.path(frame)) == real_path(&path)) {
            return Err(Error::Frame(format!("{} is one of its own frames; choose another --to", path.display())));
        }
        let codes = Codes { width: size.width, height: size.height, channels, bits, is_srgb: channels == 3, bytes };
        storage::write(&path, &[png::unstamped(&codes)])?;
        Ok(name)
    }
}
