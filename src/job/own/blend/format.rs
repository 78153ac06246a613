//! A `.blend`'s output format, as the manifest keys that mean the same.

use serde_json::{Map, Value as Json, json};

use crate::export::Rna;
use crate::job::model::ExrCompression;
use crate::job::syntax::Node;
use crate::scene::Notice;

pub struct Format {
    pub keys: Map<String, Json>,
    pub extension: &'static str,
    /// If the frames are written in another format than the file asks for.
    pub substitution: Option<Notice>,
}

/// `root` is the manifest.
pub fn of(scene: &Rna, root: &Node) -> Format {
    let text = |name: &str| scene.text(&format!("render.image_settings.{name}")).unwrap_or_default();
    let (format, depth) = (text("file_format"), text("color_depth"));
    let mut keys = Map::from_iter([("view".to_owned(), json!("scene"))]);
    keys.extend(scene.number("render.dither_intensity").map(|it| ("dither".into(), it.clamp(0.0, 16.0).into())));

    let bits = json!({"bits": if matches!(depth, "10" | "12" | "16" | "32") { 16 } else { 8 }});
    let (extension, settings) = match format {
        "OPEN_EXR" | "OPEN_EXR_MULTILAYER" => {
            let codec = text("exr_codec").to_lowercase();
            let is_aces = text("color_management") == "OVERRIDE" && text("linear_colorspace_settings.name") == "ACEScg";
            let settings = json!({
                "precision": if depth == "16" { "half" } else { "float" },
                "compression": ExrCompression::WORDS.into_iter().find(|word| *word == codec).unwrap_or("zip"),
                "color_space": if is_aces { "acescg" } else { "rec709" },
            });
            ("exr", Some(("exr", settings)))
        }
        "HDR" => ("exr", None),
        "JPEG" => {
            let quality = scene.number("render.image_settings.quality").unwrap_or(90.0).max(1.0);
            ("jpg", Some(("jpeg", json!({"quality": quality}))))
        }
        "TIFF" => ("tif", Some(("tiff", bits))),
        "BMP" => ("bmp", None),
        _ => ("png", Some(("png", bits))),
    };
    keys.extend(settings.map(|(key, value)| (key.into(), value)));

    // Where the format left no choice, or the manifest asks for alpha, the film decides.
    let has_choice =
        matches!(format, "PNG" | "TIFF") && ["transparent", "holdouts"].iter().all(|key| root.get(key).is_none());
    let channels = match text("color_mode") {
        "BW" if extension != "exr" => "grey",
        "RGB" if has_choice => "rgb",
        "RGBA" if has_choice => "rgba",
        _ => "auto",
    };
    keys.insert("channels".into(), channels.into());

    let why = match format {
        "PNG" | "JPEG" | "TIFF" | "BMP" | "OPEN_EXR" | "OPEN_EXR_MULTILAYER" => None,
        "FFMPEG" => {
            Some("the file asks for a movie, which cannot be resumed or shared out; name an .mp4 in `output` to have them joined".into())
        }
        other => Some(format!("{other} is not among tilefarm's formats; set `output` to choose another")),
    };
    let said =
        |why: String| Notice::Warning(format!("frames are written as {}, since {why}", extension.to_uppercase()));
    Format { keys, extension, substitution: why.map(said) }
}
