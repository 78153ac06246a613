//! The environment maps of views. There may be hundreds, which thousands of models share, so each is decoded only when
//! a view needs it, and what is known of it outlives the job.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use blake3::Hash;
use rayon::prelude::*;

use crate::scene::error::{Context, Result, ensure};
use crate::scene::import::images;
use crate::scene::recent::Recent;
use crate::scene::views::Views;
use crate::scene::{ContentId, EnvironmentMap, Notice, Shared};

/// Each file's hash, with the size and the times that it had then.
static HASHES: Mutex<BTreeMap<PathBuf, ([i64; 5], Hash)>> = Mutex::new(BTreeMap::new());
static DECODED: Recent<Hash, (Shared<EnvironmentMap>, Vec<Notice>)> = Recent::new(64, 1 << 30);

/// The hash of each map that some view has.
#[derive(Clone, Debug, Default)]
pub struct ViewMaps(BTreeMap<PathBuf, Hash>);

impl ViewMaps {
    pub fn of(views: Option<&Views>) -> Result<ViewMaps> {
        let with_maps = views.filter(|views| views.groups().iter().any(|group| !group.environments.is_empty()));
        let drawn = with_maps.into_iter().flat_map(Views::iter);
        let files: BTreeSet<_> = drawn.filter_map(|view| view.map().map(Path::to_owned)).collect();
        let hashed = |file: PathBuf| hash(&file).at(|| format!("cannot read {}", file.display())).map(|it| (file, it));
        files.into_par_iter().map(hashed).collect::<Result<_>>().map(ViewMaps)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    pub fn content(&self, file: &Path) -> Hash {
        self.0[file]
    }

    pub fn decode(&self, file: &Path) -> Result<(Shared<EnvironmentMap>, Vec<Notice>)> {
        let content = self.content(file);
        DECODED.get(content, || {
            let (map, reading) = images::environment::read(file)?;
            let is_same = reading.files.iter().all(|(_, found)| *found == content);
            ensure!(is_same, "{} has changed since the job began; run it again", file.display());
            let bytes = size_of_val(&map.texels[..]);
            Ok(((Shared::with_id(ContentId(content.into()), map), reading.notices), bytes))
        })
    }
}

fn hash(path: &Path) -> std::io::Result<Hash> {
    let (file, hashes) = (File::open(path)?, || HASHES.lock().unwrap_or_else(PoisonError::into_inner));
    let found = file.metadata()?;
    let version = [found.size() as i64, found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
    if let Some(&(_, hash)) = hashes().get(path).filter(|(then, _)| *then == version) {
        return Ok(hash);
    }
    let hash = blake3::Hasher::new().update_reader(file)?.finalize();
    hashes().insert(path.to_owned(), (version, hash));
    Ok(hash)
}
