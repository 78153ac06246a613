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
        match pattern(
            name,
            product["next_name"].as_str().filter(|next| *next != name).map(|next| (first, next)),
            has_many,
        ) {
            Ok(path) => paths.extend((!paths.contains(&path)).then_some(path)),
            Err(why) => notices.push(Notice::Warning(format!(
                "the name {name:?} of the product {} is not used, since {why}; set `output` to choose",
                product["path"]
            ))),
        }
    }
    paths
}

/// A name that has time samples comes with its frame, and with the name of the next.
fn pattern(name: &str, keyed: Option<(i32, &str)>, has_many: bool) -> Result<String, String> {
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
    if let Some((frame, next)) = keyed.filter(|_| !path.contains('#')) {
        path = numbered(&path, frame, next).ok_or("it changes with time in more than the frame's number")?;
    }
    match (Output::new(Path::new(""), &path).map_err(|_| "it names no image of our formats")?, path.rsplit_once('.')) {
        (output, Some((stem, extension))) if has_many && !output.is_numbered() => {
            Ok(format!("{stem}.####.{extension}"))
        }
        _ => Ok(path),
    }
}

/// With `#` for the digits in which two names differ. A version may be the same number as the frame.
fn numbered(name: &str, frame: i32, next: &str) -> Option<String> {
    let [own, next] = [name, next].map(|it| it.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    let part = |(own, next): (&[u8], &[u8])| {
        let text = str::from_utf8(own).ok()?;
        if own == next { Some(text.to_owned()) } else { (text.parse() == Ok(frame)).then(|| "#".repeat(text.len())) }
    };
    own.zip(next).map(part).collect::<Option<String>>().filter(|it| it.len() == name.len() && it != name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_programs_way_to_number_frames_is_read() {
        for (name, keyed, expected) in [
            ("out/a.$F4.exr", None, "out/a.####.exr"),
            ("a.${F3}.png", None, "a.###.png"),
            ("a_<F4>.exr", None, "a_####.exr"),
            ("a.$F.exr", None, "a.#.exr"),
            ("a.%04d.exr", None, "a.%04d.exr"),
            ("v1/a.0001.v001.exr", Some((1, "v1/a.0002.v001.exr")), "v1/a.####.v001.exr"),
            ("a.v1.exr", None, "a.v1.####.exr"),
        ] {
            assert_eq!(pattern(name, keyed, true).as_deref(), Ok(expected), "{name}");
        }
        assert_eq!(pattern("still.exr", None, false).as_deref(), Ok("still.exr"));
        for (name, keyed) in [("$HIP/a.exr", None), ("ip", None), ("C:/a.exr", None), ("a.7.exr", Some((1, "a.8.exr")))]
        {
            assert!(pattern(name, keyed, true).is_err(), "{name}");
        }
    }
}
