//! UDIM sets: one file for each unit square of texture coordinates, with the square's number in its name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::Vec2;

use super::source::Content;
use crate::scene::import::files::Finder;
use crate::scene::model::image::{FIRST_UDIM, UDIM_COLUMNS, UDIM_ROWS, udim_index};
use crate::scene::{Notice, Scene, Tiled};

const TOKEN: &str = "<udim>";

/// The set that `from` means by `written`, found as [`Finder::locate`] finds one file. `None` if that is no pattern, or
/// no tile is there.
pub fn locate(from: &Path, written: &str, finder: &mut Finder) -> Option<Content> {
    let token = written.to_ascii_lowercase().find(TOKEN)?;
    let written = written.replace('\\', "/");
    // The number may be in the name of a folder.
    let start = written[..token].rfind('/').map_or(0, |slash| slash + 1);
    let end = written[token..].find('/').map_or(written.len(), |slash| token + slash);
    let (before, after) = (written[start..token].to_lowercase(), written[token + TOKEN.len()..end].to_lowercase());
    let index_of = |name: &str| {
        let digits = name.strip_prefix(&before)?.strip_suffix(&after).filter(|digits| digits.len() == 4)?;
        digits.parse::<u32>().ok()?.checked_sub(FIRST_UDIM).filter(|&index| index < UDIM_COLUMNS * UDIM_ROWS)
    };
    let numbered =
        |index: u32| format!("{}{}{}", &written[..token], FIRST_UDIM + index, &written[token + TOKEN.len()..]);

    // The names in a folder only suggest numbers. Each tile is then found as any other file is.
    let beside = from.parent().unwrap_or(Path::new("")).join(".");
    let folder = written[..start].trim_end_matches('/');
    let named = (!folder.is_empty()).then(|| finder.locate(from, folder));
    named.into_iter().chain([beside]).find_map(|folder| {
        let names = finder.listing(&folder).range(before.clone()..).map(|(name, _)| name);
        let indices = names.take_while(|name| name.starts_with(&before)).filter_map(|name| index_of(name));
        let paths = indices.collect::<Vec<_>>().into_iter().map(|index| (index, finder.locate(from, &numbered(index))));
        let tiles: BTreeMap<_, _> = paths.filter(|(_, path)| path.is_file()).collect();
        (!tiles.is_empty()).then_some(Content::Udim(tiles))
    })
}

/// A notice for each material with faces in tiles that one of its sets lacks, as one that is half copied does. Only an
/// emission map is often sparse on purpose, so that flags no frame.
pub fn missing_tiles(scene: &Scene) -> Vec<Notice> {
    if !scene.images.iter().any(|image| matches!(**image, Tiled::Udim(_))) {
        return Vec::new();
    }
    let uses: BTreeSet<(u32, u32)> = scene.instances.iter().map(|it| (it.material, it.mesh)).collect();
    let mut missing: BTreeMap<(u32, bool), BTreeSet<Option<u32>>> = BTreeMap::new();
    for (material, mesh) in uses {
        let mesh = &scene.meshes[mesh as usize];
        let mut own = scene.materials[material as usize].clone();
        let emission = own.emissive_texture.take().map(|texture| (texture, true));
        for (texture, is_emission) in own.textures_mut().map(|texture| (*texture, false)).chain(emission) {
            let Tiled::Udim(tiles) = &*scene.images[texture.image as usize] else { continue };
            let (uvs, matrix) = (&mesh.uvs[texture.uv_set as usize], texture.transform.matrix());
            let uv = |vertex: &u32| uvs.get(*vertex as usize).copied().unwrap_or_default();
            let middles = mesh.triangles.iter().map(|corners| corners.iter().map(uv).sum::<Vec2>() / 3.0);
            let indices = middles.map(|middle| udim_index(matrix.transform_point2(middle)));
            for index in indices.filter(|index| !index.is_some_and(|index| tiles.contains_key(&index))) {
                missing.entry((material, is_emission)).or_default().insert(index);
            }
        }
    }
    let warning = |((material, is_emission), indices): ((u32, bool), BTreeSet<Option<u32>>)| {
        const MOST_LISTED: usize = 8;
        let name = |index: &Option<u32>| index.map_or("off the grid".into(), |index| (FIRST_UDIM + index).to_string());
        let mut listed: Vec<String> = indices.iter().take(MOST_LISTED).map(name).collect();
        listed.extend((indices.len() > MOST_LISTED).then(|| format!("and {} more", indices.len() - MOST_LISTED)));
        let (kind, result): (fn(String) -> Notice, _) = match is_emission {
            true => (Notice::Warning, "do not glow"),
            false => (Notice::Missing, "are drawn without that map"),
        };
        kind(format!(
            "the material `{}` has faces in UDIM tiles that have no file ({}), and they {result}; \
             put the files there, or move the faces",
            scene.names.materials[material as usize],
            listed.join(", ")
        ))
    };
    missing.into_iter().map(warning).collect()
}
