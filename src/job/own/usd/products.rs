//! Render products, as outputs.

use std::path::Path;

use serde_json::Value as Json;

use crate::job::model::Output;
use crate::scene::Notice;

/// All of a job's outputs are of one picture.
const SHARED: [&str; 5] = ["camera", "resolution", "pixelAspectRatio", "aspectRatioConformPolicy", "dataWindowNDC"];

/// Those that are images of the same view as the first.
pub fn rendered<'a>(stage: &'a Json, notices: &mut Vec<Notice>) -> Vec<&'a Json> {
    let is_rendered = |product: &&Json| {
        let why = match SHARED.into_iter().find(|&name| product[name] != stage["view"][name]) {
            _ if product["productType"] != "raster" => format!("it is of the type {}", product["productType"]),
            Some(name) => format!("its `{name}` is not the first's; give it render settings of its own"),
            None => return true,
        };
        notices.push(Notice::Unsupported(format!("the product {} is left out, since {why}", product["path"])));
        false
    };
    stage["render"]["products"].as_array().into_iter().flatten().filter(is_rendered).collect()
}

/// The names are those of frame `first`. With `has_many` frames, each gets a number.
pub fn outputs(products: &[&Json], first: i32, has_many: bool, notices: &mut Vec<Notice>) -> Vec<String> {
    let mut paths = Vec::new();
    for product in products {
        let name = product["productName"].as_str().unwrap_or_default();
        match pattern(name, (product["is_keyed"] == true).then_some(first), has_many) {
            Ok(path) => paths.extend((!paths.contains(&path)).then_some(path)),
            Err(why) => notices.push(Notice::Warning(format!(
                "the name {name:?} of the product {} is not used, since {why}; set `output` to choose",
                product["path"]
            ))),
        }
    }
    paths
}

/// A name that has time samples holds the number of the frame at which it was read.
fn pattern(name: &str, keyed_at: Option<i32>, has_many: bool) -> Result<String, String> {
    if name.starts_with("\\\\") || name.as_bytes().get(1) == Some(&b':') {
        return Err("it is one of Windows".into());
    }
    let mut path = name.to_owned();
    for width in (1..10).rev() {
        let suffix = if width == 1 { String::new() } else { width.to_string() };
        for token in [format!("${{F{suffix}}}"), format!("<F{suffix}>"), format!("$F{suffix}")] {
            path = path.replace(&token, &"#".repeat(width));
        }
    }
    if path.contains(['$', '<']) {
        return Err("it has a variable other than the frame's number".into());
    }
    if let Some(frame) = keyed_at.filter(|_| !path.contains('#')) {
        let digits = path.rsplit(|it: char| !it.is_ascii_digit()).find(|run| run.parse() == Ok(frame));
        let digits = digits.ok_or("it changes with time, and does not hold the frame's number")?;
        let start = digits.as_ptr().addr() - path.as_ptr().addr();
        path.replace_range(start..start + digits.len(), &"#".repeat(digits.len()));
    }
    match (Output::new(Path::new(""), &path).map_err(|_| "it names no image of our formats")?, path.rsplit_once('.')) {
        (output, Some((stem, extension))) if has_many && !output.is_numbered() => {
            Ok(format!("{stem}.####.{extension}"))
        }
        _ => Ok(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_programs_way_to_number_frames_is_read() {
        for (name, keyed_at, expected) in [
            ("out/a.$F4.exr", None, "out/a.####.exr"),
            ("a.${F3}.png", None, "a.###.png"),
            ("a_<F4>.exr", None, "a_####.exr"),
            ("a.$F.exr", None, "a.#.exr"),
            ("a.%04d.exr", None, "a.%04d.exr"),
            ("v12/a.0012.v3.exr", Some(12), "v12/a.####.v3.exr"),
            ("a.v1.exr", None, "a.v1.####.exr"),
        ] {
            assert_eq!(pattern(name, keyed_at, true).as_deref(), Ok(expected), "{name}");
        }
        assert_eq!(pattern("still.exr", None, false).as_deref(), Ok("still.exr"));
        for (name, keyed_at) in [("$HIP/a.exr", None), ("ip", None), ("C:/a.exr", None), ("a.7.exr", Some(1))] {
            assert!(pattern(name, keyed_at, true).is_err(), "{name}");
        }
    }
}
