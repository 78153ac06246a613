//! From a .gltf or .glb file to its document and the bytes of each buffer view.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use serde_json::Value;

use super::json::{Document, Whole, element};
use super::meshopt;
use crate::scene::error::{Context, Error, Result, ensure, error};
use crate::scene::import::images::{Content, udim};
use crate::scene::import::{Library, files};

/// The document, and a GLB's binary chunk.
pub fn parse(bytes: &[u8]) -> Result<(Document, Option<&[u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
    let text = String::from_utf8_lossy(files::without_bom(text));
    ensure!(text.trim_start().starts_with('{'), "it is neither GLB nor glTF's JSON in UTF-8");
    // Some writers pad the chunk with zeros rather than spaces.
    let text = text.trim_end_matches('\0');
    // Tracking the path slows parsing down, so it is done only to explain a failure.
    let explain = |cause| {
        if let Some(version) = old_version(text) {
            return wrong_version(&version);
        }
        let tracked = serde_path_to_error::deserialize::<_, Document>(&mut serde_json::Deserializer::from_str(text));
        tracked.map_or_else(|placed| error!("{placed}"), |_| error!("{cause}"))
    };
    Ok((serde_json::from_str(text).map_err(explain)?, binary))
}

/// The version of a document from before 2.0, whose lists are objects. It need not state one.
fn old_version(text: &str) -> Option<String> {
    let document: Value = serde_json::from_str(text).ok()?;
    let stated = [&document["asset"]["version"], &document["version"]].into_iter().find_map(|version| match version {
        Value::String(text) => Some(text.clone()),
        number => number.as_f64().map(|number| format!("{number:.1}")),
    });
    let has_named_lists = ["accessors", "meshes", "nodes"].iter().any(|list| document[list].is_object());
    stated.or_else(|| has_named_lists.then(|| "1.0".into())).filter(|version| version.starts_with(['0', '1']))
}

pub fn wrong_version(version: &str) -> Error {
    error!(
        "it is glTF {version}, and only 2.0 is read; convert it, as with `gltf-pipeline -i OLD -o NEW`, or export it again"
    )
}

fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let cut_short = |needed: usize| error!("the file is cut short: it has {} of {needed} bytes", bytes.len());
    let slice = |start: usize, length: usize| bytes.get(start..start + length).ok_or_else(|| cut_short(start + length));
    let word = |at: usize| slice(at, 4).map(|word| bytemuck::pod_read_unaligned::<u32>(word) as usize);
    if word(4)? != 2 {
        return Err(wrong_version(&format!("{0}.0 (GLB version {0})", word(4)?)));
    }
    let end = slice(0, word(8)?)?.len();
    let (mut at, mut text, mut binary) = (12, None, None);
    while at + 8 <= end {
        let content = slice(at + 8, word(at)?)?;
        match slice(at + 4, 4)? {
            b"JSON" => text = text.or(Some(content)),
            b"BIN\0" => binary = binary.or(Some(content)),
            _ => {}
        }
        at += 8 + content.len();
    }
    Ok((text.ok_or_else(|| error!("the GLB has no JSON chunk"))?, binary))
}

enum Resource {
    File(PathBuf),
    Embedded(Vec<u8>),
}

/// What a URI in `file` stands for.
fn resolve(file: &Path, uri: &str, finder: &mut files::Finder) -> Result<Resource> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (kind, payload) = data.split_once(',').ok_or_else(|| error!("its data URI has no comma"))?;
        let bytes: Cow<[u8]> = percent_decode_str(payload).into();
        if !kind.ends_with(";base64") {
            return Ok(Resource::Embedded(bytes.into()));
        }
        return Ok(Resource::Embedded(STANDARD_PAD_INDIFFERENT.decode(bytes).at(|| "its data URI is damaged")?));
    }
    let path = uri.strip_prefix("file://").unwrap_or(uri);
    ensure!(!path.contains("://"), "{uri} is not a local file, and nothing is downloaded; put a copy beside the scene");
    let decoded = finder.locate(file, &percent_decode_str(path).decode_utf8_lossy());
    // Some writers do not encode, so that a percent sign means itself.
    let mut literal = || Some(finder.locate(file, path)).filter(|literal| literal.exists());
    Ok(Resource::File(if decoded.exists() { decoded } else { literal().unwrap_or(decoded) }))
}

/// As [`resolve`], but it may also be a UDIM set.
pub fn resolve_image(file: &Path, uri: &str, finder: &mut files::Finder) -> Result<Content> {
    Ok(match resolve(file, uri, finder)? {
        Resource::Embedded(bytes) => Content::Embedded(bytes.into()),
        Resource::File(path) if path.exists() => Content::File(path),
        Resource::File(path) => {
            let pattern = percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy();
            udim::locate(file, &pattern, finder).unwrap_or(Content::File(path))
        }
    })
}

/// The content of each buffer. One that only stands in for compressed data is left empty.
pub fn read_buffers<'a>(
    document: &Document,
    binary: Option<&'a [u8]>,
    file: &Path,
    library: &mut Library,
) -> Result<Vec<Cow<'a, [u8]>>> {
    let mut is_needed = vec![false; document.buffers.len()];
    for (index, view) in document.buffer_views.iter().enumerate() {
        let buffer = view.extensions.meshopt.as_ref().map_or(view.buffer, |packed| packed.buffer);
        element(&is_needed, "buffers", buffer).at(|| format!("bufferViews[{index}]"))?;
        is_needed[buffer.0] = true;
    }
    let mut read = |index: usize| {
        let buffer = &document.buffers[index];
        let bytes = match buffer.uri.as_deref().map(|uri| resolve(file, uri, &mut library.finder)).transpose()? {
            Some(Resource::File(path)) => Cow::Owned(library.read(&path)?),
            Some(Resource::Embedded(bytes)) => Cow::Owned(bytes),
            None => Cow::Borrowed(binary.ok_or_else(|| error!("it has no `uri`, and there is no binary chunk"))?),
        };
        let name = buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:")).unwrap_or("it");
        let (has, declared) = (bytes.len(), buffer.byte_length.0);
        ensure!(has >= declared, "{name} is cut short: it has {has} of {declared} bytes");
        Ok(bytes)
    };
    let buffer =
        |(index, needed)| if needed { read(index).at(|| format!("buffers[{index}]")) } else { Ok(Cow::default()) };
    is_needed.into_iter().enumerate().map(buffer).collect()
}

/// The content of each buffer view, decompressed.
pub fn views<'a>(document: &Document, buffers: &'a [Cow<[u8]>]) -> Result<Vec<Cow<'a, [u8]>>> {
    let slice = |Whole(buffer), Whole(offset), Whole(length)| {
        let bytes: &[u8] = &buffers[buffer];
        let overrun = || error!("it ends at byte {}, but buffers[{buffer}] has only {}", offset + length, bytes.len());
        bytes.get(offset..offset + length).ok_or_else(overrun)
    };
    let views = document.buffer_views.par_iter().map(|view| match &view.extensions.meshopt {
        None => slice(view.buffer, view.byte_offset, view.byte_length).map(Cow::Borrowed),
        Some(packed) => {
            meshopt::decode(packed, slice(packed.buffer, packed.byte_offset, packed.byte_length)?).map(Cow::Owned)
        }
    });
    let views: Vec<_> = views.collect();
    views.into_iter().enumerate().map(|(index, view)| view.at(|| format!("bufferViews[{index}]"))).collect()
}
