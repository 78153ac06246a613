//! Where a texture image comes from, and reading it from there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::formats::{self, Decoded};
use crate::scene::error::{Context, Result};
use crate::scene::import::files;
use crate::scene::source::ImportFeature;
use crate::scene::{Notice, Tiled};

#[derive(Clone, Debug)]
pub struct Source {
    /// The file and the element that want the image.
    pub place: String,
    pub content: Content,
    /// glTF says that PNG, JPEG and WebP are sRGB, whatever gamma or profile they have.
    pub ignores_tags: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    File(PathBuf),
    /// The files of a UDIM set, by the index of their tiles.
    Udim(BTreeMap<u32, PathBuf>),
    /// Part of a file that is hashed already.
    Embedded(Arc<[u8]>),
}

/// What reading images gives beside their texels.
#[derive(Default)]
pub struct Reading {
    /// In order, each with the hash that stands for it in a fingerprint.
    pub files: Vec<(PathBuf, blake3::Hash)>,
    pub notices: Vec<Notice>,
    pub features: BTreeSet<ImportFeature>,
}

impl Reading {
    /// The warning about its colours waits, with its place, until it is used as a colour.
    pub(super) fn note_warnings(&mut self, mut decoded: Decoded, place: &str) -> Decoded {
        self.notices.extend(decoded.warning.take().map(|text| Notice::Warning(format!("{place}: {text}"))));
        decoded.color_warning = decoded.color_warning.map(|text| format!("{place}: {text}"));
        decoded
    }

    pub(super) fn note_use_as_color(&mut self, Decoded { bitmap, space, color_warning, .. }: &Decoded) {
        self.notices.extend(color_warning.clone().map(Notice::Warning));
        if space.is_tagged && !space.is_usual(bitmap.depth()) {
            self.features.insert(ImportFeature::TaggedColorSpace);
        }
    }
}

impl Source {
    pub fn new(place: String, content: Content) -> Source {
        Source { place, content, ignores_tags: false }
    }

    pub(super) fn decode(&self, reading: &mut Reading) -> Result<Tiled<Decoded>> {
        let place = |path: &Path| format!("{}: {}", self.place, path.display());
        let read = |path: &Path| -> Result<(Decoded, blake3::Hash)> {
            let (bytes, hash) = files::read(path).at(|| &self.place)?;
            Ok((formats::decode(&bytes, &files::extension(path), self.ignores_tags).at(|| place(path))?, hash))
        };
        let image = match &self.content {
            Content::Embedded(bytes) => {
                let decoded = formats::decode(bytes, "", self.ignores_tags).at(|| &self.place)?;
                Tiled::Single(reading.note_warnings(decoded, &self.place))
            }
            Content::File(path) => {
                let (decoded, hash) = read(path)?;
                reading.files.push((path.clone(), hash));
                Tiled::Single(reading.note_warnings(decoded, &place(path)))
            }
            Content::Udim(paths) => {
                reading.features.insert(ImportFeature::UdimSet);
                let results: Vec<_> = paths.par_iter().map(|(_, path)| read(path)).collect();
                let mut tiles = BTreeMap::new();
                for ((&index, path), result) in paths.iter().zip(results) {
                    let (decoded, hash) = result?;
                    // The same file as another tile makes another picture.
                    let placed = blake3::hash(&[&index.to_le_bytes(), &hash.as_bytes()[..]].concat());
                    reading.files.push((path.clone(), placed));
                    tiles.insert(index, reading.note_warnings(decoded, &place(path)));
                }
                Tiled::Udim(tiles)
            }
        };
        if image.tiles().iter().any(|tile| tile.bitmap.depth().is_float()) {
            reading.features.insert(ImportFeature::FloatTexture);
        }
        Ok(image)
    }
}
