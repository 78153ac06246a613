//! Where a `.blend` says that its frames go.

use std::path::Path;

use serde_json::{Map, Value as Json};

use super::format::{self, Format};
use crate::export::Header;
use crate::external::Survey;
use crate::job::keys::spoils;
use crate::job::model::{ExrCompression, Job};
use crate::job::syntax::Node;
use crate::scene::Notice;

/// What a new file has. Frames of every job would overwrite each other there, and be gone after a restart.
const UNSET: [&str; 3] = ["", "/tmp/", "/tmp\\"];

/// `path` is that of the file or the export.
pub fn keys(survey: &Survey, root: &Node, path: &Path, notices: &mut Vec<Notice>) -> Map<String, Json> {
    let scene = &survey.header.settings.scene;
    let Format { mut keys, extension, substitution } = format::of(scene, root);
    if root.get("output").is_some() {
        return keys;
    }
    let written = scene.text("render.filepath").unwrap_or_default();
    if UNSET.contains(&written) {
        return keys;
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match expand(written, &stem, &survey.header).and_then(|expanded| pattern(&expanded, extension)) {
        Ok(pattern) => {
            notices.extend(substitution);
            keys.insert("output".into(), pattern.into());
        }
        Err(why) => notices.push(Notice::Warning(format!(
            "the file's output path {written:?} {why}, so frames go to `output`, beside the job; set `output` to choose"
        ))),
    }
    keys
}

/// Fills in Blender's templates, such as `{scene_name}`.
fn expand(written: &str, stem: &str, header: &Header) -> Result<String, String> {
    let (scene, mut expanded, mut rest) = (&header.settings.scene, String::new(), written);
    let number = |name: &str| scene.number(&format!("render.{name}")).unwrap_or(1.0);
    let side = |name| (number(name) * number("resolution_percentage") / 100.0).floor().to_string();
    while let Some(at) = rest.find(['{', '}']) {
        expanded.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            expanded.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let (name, after) = rest.strip_prefix('{').and_then(|it| it.split_once('}')).ok_or("has a stray brace")?;
        let (name, digits) = name.split_once(':').unwrap_or((name, ""));
        let value = match name {
            "blend_name" => header.source.path.file_stem().map_or(stem.into(), |own| own.to_string_lossy().into()),
            "blend_dir" if expanded.is_empty() => "/".into(),
            "scene_name" => header.scene.clone(),
            "camera_name" => header.camera.clone().unwrap_or_default(),
            "fps" => ((number("fps") / number("fps_base") * 1e3).round() / 1e3).to_string(),
            "resolution_x" | "resolution_y" => side(name),
            _ => return Err(format!("has the template `{name}`, which tilefarm lacks")),
        };
        if !digits.bytes().all(|digit| digit == b'#') {
            return Err(format!("has the format `{digits}`, which tilefarm lacks"));
        }
        // A name stays one part of a path.
        let value = if name == "blend_dir" { value } else { value.replace(['/', '\\', '#'], "_") };
        expanded += &format!("{value:0>0$}", digits.len());
        rest = after;
    }
    Ok(expanded + rest)
}

/// The manifest's pattern for the names that Blender gives the frames of an animation.
fn pattern(written: &str, extension: &str) -> Result<String, String> {
    const IMAGES: [&str; 11] = ["png", "jpg", "jpeg", "exr", "tif", "tiff", "tga", "bmp", "hdr", "webp", "dpx"];
    if written.starts_with("\\\\") || written.as_bytes().get(1) == Some(&b':') {
        return Err("is one of Windows".into());
    }
    let path = written.replace('\\', "/");
    let path = path.strip_prefix("//").map_or(path.clone(), |relative| format!("./{relative}"));
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    if folder.contains('#') || name.split(|it| it != '#').filter(|run| !run.is_empty()).count() > 1 {
        return Err("has a `#` that is not the frame's number".into());
    }
    let name = if name.contains('#') { name.to_owned() } else { format!("{name}####") };
    let is_own = |found: &str| found == extension || matches!((extension, found), ("jpg", "jpeg") | ("tif", "tiff"));
    Ok(match name.rsplit_once('.').map(|(stem, found)| (stem, found.to_lowercase())) {
        Some((_, found)) if is_own(&found) => format!("{folder}{name}"),
        Some((stem, found)) if IMAGES.contains(&&*found) => format!("{folder}{stem}.{extension}"),
        _ => format!("{folder}{name}.{extension}"),
    })
}

/// Takes a lossless compression if the job's would ruin one of the file's passes.
pub fn spare_passes(job: &mut Job) -> Option<Notice> {
    let files = &mut job.files;
    let pass = job.compositing.passes.iter().find(|&&pass| spoils(files.exr_compression, files.exr_half, pass))?;
    let lossy = std::mem::replace(&mut files.exr_compression, ExrCompression::Zip).word();
    Some(Notice::Info(format!("EXRs are compressed with zip, since {lossy} would spoil `{}`", pass.word())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_get_the_names_that_blender_gives_them() {
        for (written, expected) in [
            ("//render/", "./render/####.png"),
            ("//", "./####.png"),
            ("//..\\out\\shot_", "./../out/shot_####.png"),
            ("/farm/a.##.PNG", "/farm/a.##.PNG"),
            ("/farm/a_###.exr", "/farm/a_###.png"),
            ("/farm/a_#_v1.2", "/farm/a_#_v1.2.png"),
            ("//still.png", "./still.png####.png"),
        ] {
            assert_eq!(pattern(written, "png").as_deref(), Ok(expected), "{written}");
        }
        for foreign in ["C:\\tmp\\", "\\\\server\\share\\", "//take#2/a", "//a#_##"] {
            assert!(pattern(foreign, "png").is_err(), "{foreign}");
        }
    }
}
