//! Where checkpoints lie: `DIR/frame-0012/OWNER[-VARIANT].FINGERPRINT[.image-V][.format-F][.shard-I-of-N]/00000001.tiles`.
//!
//! The owner stands for the frame's first output. It lets two jobs that differ only in their outputs run at once, and
//! tells a job's own outdated checkpoints from those of other jobs in the same folder. It leaves out the extension,
//! and a shard's name leaves out the job's `samples`. The variant has those, for whoever comes second to a name.
//!
//! Every release passes over a name that it cannot parse. The first release knows neither `.image-V` nor `.format-F`,
//! so it never removes such a folder.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::Spec;
use super::record;
use crate::film::{ImageVersion, Shard};
use crate::storage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    frame_folder: PathBuf,
    pub owner: String,
    variant: Option<String>,
    /// Its first 16 digits. Each record has all of it.
    pub fingerprint: String,
    pub image_version: ImageVersion,
    /// The version of its records, if its name has that.
    format: Option<u32>,
    pub shard: Option<Shard>,
}

impl Place {
    pub fn of(Spec { key, dir, output, .. }: &Spec) -> Self {
        Self {
            frame_folder: dir.join(frame_name(key.frame)),
            owner: owner(dir, output),
            variant: None,
            fingerprint: format!("{:.16}", key.fingerprint),
            image_version: key.image_version,
            format: None,
            shard: key.shard,
        }
    }

    /// To the first release it is another owner's, which it reads but never removes.
    pub fn variant_of(spec: &Spec) -> Self {
        let extension = spec.output.extension().unwrap_or_default().display();
        let samples = spec.key.shard.map(|_| format!("-{}", spec.samples)).unwrap_or_default();
        Self { variant: Some(format!("{extension}{samples}")), ..Self::of(spec) }
    }

    pub fn whole_frame(&self) -> Self {
        Self { shard: None, ..self.clone() }
    }

    /// The same checkpoint, under a name that says its format.
    pub fn beside(&self) -> Self {
        Self { format: Some(record::VERSION), ..self.clone() }
    }

    pub fn format(&self) -> u32 {
        self.format.unwrap_or(record::VERSION)
    }

    fn name(&self) -> String {
        let parts = [
            Some(self.owner.clone()),
            self.variant.as_ref().map(|variant| format!("-{variant}")),
            Some(format!(".{}", self.fingerprint)),
            (self.image_version != ImageVersion::FIRST).then(|| format!(".image-{}", self.image_version)),
            self.format.map(|format| format!(".format-{format}")),
            self.shard.map(|shard| format!(".shard-{}-of-{}", shard.index, shard.count)),
        ];
        parts.into_iter().flatten().collect()
    }

    /// All the checkpoints and shards of one fingerprint are rendered from this one.
    pub fn export(&self) -> PathBuf {
        self.frame_folder.join(format!("{}.tfscene", self.fingerprint))
    }

    /// Removes the export once nothing is saved or claimed that needs it, and then the frame's folder if that is empty.
    pub fn prune(&self) {
        let is_unneeded = |places: Vec<Place>| places.iter().all(|place| place.fingerprint != self.fingerprint);
        if self.export().exists() && self.neighbours().is_ok_and(is_unneeded) {
            storage::remove(&self.export()).ok();
        }
        std::fs::remove_dir(&self.frame_folder).ok();
    }

    pub fn folder(&self) -> PathBuf {
        self.frame_folder.join(self.name())
    }

    /// Its name has no versions, so that two releases never render one frame at once.
    pub fn lock(&self) -> PathBuf {
        let plain = Self { variant: None, image_version: ImageVersion::FIRST, format: None, ..self.clone() };
        self.frame_folder.join(plain.name() + ".lock")
    }

    /// Every checkpoint of this frame number that is saved or claimed, of any job and any release, this one too.
    pub fn neighbours(&self) -> storage::Result<Vec<Place>> {
        let names = storage::list(&self.frame_folder)?;
        let mut places: Vec<_> = names.iter().filter_map(|name| self.neighbour(name)).collect();
        let saved: HashSet<_> =
            places.iter().filter(|it| it.image_version == self.image_version).map(Self::lock).collect();
        let claimed = names.iter().filter_map(|name| self.neighbour(name.strip_suffix(".lock")?));
        let unsaved = claimed.filter(|place| !saved.contains(&place.lock()));
        places.extend(unsaved.map(|place| Place { image_version: self.image_version, ..place }));
        Ok(places)
    }

    fn neighbour(&self, name: &str) -> Option<Place> {
        let mut parts = name.split('.');
        let (owner, fingerprint) = (parts.next()?, parts.next().filter(|it| it.len() == 16)?.into());
        let (owner, variant) = match owner.match_indices('-').nth(1) {
            Some((at, _)) => (owner[..at].into(), Some(owner[at + 1..].into())),
            None => (owner.into(), None),
        };
        let (frame_folder, image_version) = (self.frame_folder.clone(), ImageVersion::FIRST);
        let mut place = Place { frame_folder, owner, variant, fingerprint, image_version, format: None, shard: None };
        for part in parts {
            match part.split_once('-')? {
                ("image", version) => place.image_version = ImageVersion(version.parse().ok()?),
                ("format", version) => place.format = Some(version.parse().ok()?),
                ("shard", shard) => place.shard = Some(shard.replace("-of-", "/").parse().ok()?),
                _ => return None,
            }
        }
        // A copy that somebody has named `.image-02` must not stand for `.image-2`.
        (place.name() == name).then_some(place)
    }
}

/// Where the frame's export is kept, if its scene is a source.
pub fn kept_export(spec: &Spec) -> PathBuf {
    Place::of(spec).export()
}

fn frame_name(frame: i64) -> String {
    format!("frame-{frame:04}")
}

/// The frame numbers under which any job has something in `dir`, in order.
pub fn saved_frames(dir: &Path) -> storage::Result<Vec<i64>> {
    let number = |name: String| name.strip_prefix("frame-")?.parse().ok().filter(|&frame| frame_name(frame) == name);
    let mut frames: Vec<_> = storage::list(dir)?.into_iter().filter_map(number).collect();
    frames.sort_unstable();
    Ok(frames)
}

/// The relative path from `dir` to `path`, going by their names alone.
pub fn way(dir: &Path, path: &Path) -> PathBuf {
    let shared = dir.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let mut way: PathBuf = dir.components().skip(shared).map(|_| "..").collect();
    way.extend(path.components().skip(shared));
    way
}

/// Where a [`way`] leads. `dir` may be a symbolic link, whose `..` is elsewhere.
pub fn follow(dir: &Path, way: &str) -> PathBuf {
    let ups = Path::new(way).components().take_while(|part| *part == Component::ParentDir).count();
    dir.components()
        .take(dir.components().count().saturating_sub(ups))
        .chain(Path::new(way).components().skip(ups))
        .collect()
}

/// The output's stem, for people, and a hash of its path relative to `dir`, so a project can be moved or remounted.
fn owner(dir: &Path, output: &Path) -> String {
    let output = output.with_extension("");
    let way = way(dir, &output);
    let stem = output.file_name().unwrap_or_default().to_string_lossy();
    let stem: String = stem.chars().take(48).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!("{stem}-{}", &blake3::hash(way.as_os_str().as_bytes()).to_hex()[..8])
}

pub fn segment(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number:08}.tiles"))
}

/// The numbers of a checkpoint's segments, oldest first.
pub fn segments(folder: &Path) -> storage::Result<Vec<u64>> {
    let names = storage::list(folder)?;
    let mut numbers: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".tiles")?.parse().ok()).collect();
    numbers.sort_unstable();
    Ok(numbers)
}
