//! Where checkpoints lie: `DIR/frame-0012/OWNER.FINGERPRINT[.image-V][.format-F][.shard-I-of-N]/00000001.tiles`.
//!
//! The owner stands for the frame's first output. It lets two jobs that differ only in their outputs run at once, and
//! tells a job's own outdated checkpoints from those of other jobs in the same folder.
//!
//! Every release passes over a name that it cannot parse. The first release knows neither `.image-V` nor `.format-F`,
//! so it never removes such a folder.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Spec;
use super::record;
use crate::film::{ImageVersion, Shard};
use crate::storage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    frame_folder: PathBuf,
    pub owner: String,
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
            frame_folder: dir.join(format!("frame-{:04}", key.frame)),
            owner: owner(dir, output),
            fingerprint: format!("{:.16}", key.fingerprint),
            image_version: key.image_version,
            format: None,
            shard: key.shard,
        }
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
            Some(format!("{}.{}", self.owner, self.fingerprint)),
            (self.image_version != ImageVersion::FIRST).then(|| format!(".image-{}", self.image_version)),
            self.format.map(|format| format!(".format-{format}")),
            self.shard.map(|shard| format!(".shard-{}-of-{}", shard.index, shard.count)),
        ];
        parts.into_iter().flatten().collect()
    }

    /// Removes the frame's folder, unless it holds something.
    pub fn prune(&self) {
        std::fs::remove_dir(&self.frame_folder).ok();
    }

    pub fn folder(&self) -> PathBuf {
        self.frame_folder.join(self.name())
    }

    /// Its name has no versions, so that two releases never render one frame at once.
    pub fn lock(&self) -> PathBuf {
        self.frame_folder
            .join(Self { image_version: ImageVersion::FIRST, format: None, ..self.clone() }.name() + ".lock")
    }

    /// Whether `other` was made for the same outputs, of another scene or other settings.
    pub fn outdates(&self, other: &Place) -> bool {
        (&other.owner, other.shard) == (&self.owner, self.shard) && other.fingerprint != self.fingerprint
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
        let (owner, fingerprint) = (parts.next()?.into(), parts.next().filter(|it| it.len() == 16)?.into());
        let (frame_folder, image_version) = (self.frame_folder.clone(), ImageVersion::FIRST);
        let mut place = Place { frame_folder, owner, fingerprint, image_version, format: None, shard: None };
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

/// The output's stem, for people, and a hash of its path relative to `dir`, so a project can be moved or remounted.
fn owner(dir: &Path, output: &Path) -> String {
    let output = output.with_extension("");
    let shared = dir.components().zip(output.components()).take_while(|(a, b)| a == b).count();
    let mut way: PathBuf = dir.components().skip(shared).map(|_| "..").collect();
    way.extend(output.components().skip(shared));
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
