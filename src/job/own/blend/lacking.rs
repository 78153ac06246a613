//! The render settings that tilefarm does without. The exporter names what it leaves out of the scene itself.

use super::passes::PASSES;
use crate::export::Settings;
use crate::scene::Notice;

/// Switches that change Blender's picture, by their properties.
const SWITCHES: [(&str, &str); 1] =
    [("cycles.use_sample_subset", "the sample subset is ignored; `--shard` shares a frame's samples out")];

pub fn notices(settings: &Settings) -> Vec<Notice> {
    let scene = &settings.scene;
    let is_on = |path: &str| scene.flag(path) == Some(true);
    let switched_on = SWITCHES.iter().filter(|(path, _)| is_on(path));
    let mut notices: Vec<_> = switched_on.map(|&(_, what)| Notice::Unsupported(what.into())).collect();

    // Blender writes passes to no other format, though its compositor may read them.
    let has_layers = scene.text("render.image_settings.file_format") == Some("OPEN_EXR_MULTILAYER");
    let is_ours =
        |pass: &str| ["combined", "cryptomatte_accurate"].contains(&pass) || PASSES.iter().any(|it| it.0 == pass);
    let passes: Vec<_> = settings.passes.iter().map(String::as_str).filter(|pass| !is_ours(pass)).collect();
    if has_layers && !passes.is_empty() {
        notices.push(Notice::Unsupported(format!("these passes are not written: {}", passes.join(", "))));
    }
    notices
}
