//! A `.blend`'s settings, as the manifest keys that mean the same.

use std::path::Path;

use serde_json::{Map, Value as Json, json};

use super::output;
use crate::blender::Survey;
use crate::export::{Aov, Rna};
use crate::job::keys::{MAX_LIGHT_GROUPS, is_group_name};
use crate::job::model::{BounceLimits, Frames, Job, MAX_AOVS, OutputFormat, Pass};
use crate::job::schema::check;
use crate::job::syntax::{Entry, Node, Origin, Problem, Value, yaml};
use crate::scene::Notice;
use crate::scene::settings::LightGroup;

/// Each of Blender's passes that we have, by the name of its property.
pub const PASSES: [(&str, &[Pass]); 21] = [
    ("z", &[Pass::Depth]),
    ("normal", &[Pass::Normal]),
    ("position", &[Pass::Position]),
    ("vector", &[Pass::Vector]),
    ("diffuse_direct", &[Pass::DiffuseDirect]),
    ("glossy_direct", &[Pass::GlossyDirect]),
    ("transmission_direct", &[Pass::TransmissionDirect]),
    ("volume_direct", &[Pass::VolumeDirect]),
    ("diffuse_indirect", &[Pass::DiffuseIndirect]),
    ("glossy_indirect", &[Pass::GlossyIndirect]),
    ("transmission_indirect", &[Pass::TransmissionIndirect]),
    ("volume_indirect", &[Pass::VolumeIndirect]),
    ("diffuse_color", &[Pass::DiffuseColor]),
    ("glossy_color", &[Pass::GlossyColor]),
    ("transmission_color", &[Pass::TransmissionColor]),
    ("emit", &[Pass::Emission]),
    ("environment", &[Pass::Environment]),
    ("mist", &[Pass::Mist]),
    ("shadow_catcher", &[Pass::ShadowCatcher]),
    ("cryptomatte_object", &[Pass::CryptomatteObject]),
    ("cryptomatte_material", &[Pass::CryptomatteMaterial]),
];

pub struct Defaults<'a> {
    survey: &'a Survey,
    scene: &'a Rna,
    /// The file or the export, from whose folder `//` starts.
    path: &'a Path,
    keys: Map<String, Json>,
    /// When the file's own opens and closes, in frames. The two are equal without motion blur.
    pub shutter: [f64; 2],
    pub notices: Vec<Notice>,
}

impl<'a> Defaults<'a> {
    /// `frames` take the place of the file's range. `root` is the manifest, on which a few defaults depend.
    pub fn new(survey: &'a Survey, frames: Option<Frames>, root: &Node, path: &'a Path) -> Defaults<'a> {
        let scene = &survey.header.settings.scene;
        let mut defaults = Defaults { survey, scene, path, keys: Map::new(), shutter: [0.0; 2], notices: Vec::new() };
        defaults.time(frames);
        defaults.film(root);
        defaults.sampling();
        defaults.light_paths();
        let keys = output::keys(survey, root, path, &mut defaults.notices);
        defaults.keys.extend(keys);
        defaults
    }

    /// A setting that this release of Blender lacks keeps the key's own default.
    fn set(&mut self, key: &str, value: Option<impl Into<Json>>) {
        self.keys.extend(value.map(|value| (key.into(), value.into())));
    }

    fn cycles(&self, name: &str) -> Option<f64> {
        self.scene.number(&format!("cycles.{name}"))
    }

    fn is_on(&self, path: &str) -> bool {
        self.scene.flag(path) == Some(true)
    }

    fn time(&mut self, frames: Option<Frames>) {
        let scene = self.scene;
        let [start, end, step] = ["frame_start", "frame_end", "frame_step"].map(|it| scene.number(it).unwrap_or(1.0));
        let range = || format!("{start}-{}:{}", end.max(start), step.max(1.0));
        self.set("frames", Some(frames.map_or_else(range, |frames| frames.to_string())));
        self.set("fps", scene.number("render.fps").map(|fps| fps / scene.number("render.fps_base").unwrap_or(1.0)));

        let length = scene.number("render.motion_blur_shutter").filter(|_| self.is_on("render.use_motion_blur"));
        let (position, before) = match scene.text("render.motion_blur_position") {
            Some("START") => ("start", 0.0),
            Some("END") => ("end", 1.0),
            _ => ("center", 0.5),
        };
        self.shutter = length.map_or([0.0; 2], |length| [-before * length, (1.0 - before) * length]);
        // An export has the shutter of the job that it was made for.
        let blur = match self.survey.header.options.shutter {
            Some([0.0, closes]) => Some((closes, "start")),
            Some([opens, closes]) => Some((closes - opens, if closes == 0.0 { "end" } else { "center" })),
            None => length.map(|length| (length, position)),
        };
        self.set("motion_blur", blur.map(|(shutter, position)| json!({"shutter": shutter, "position": position})));
    }

    fn film(&mut self, root: &Node) {
        let scene = self.scene;
        let percentage = scene.number("render.resolution_percentage").unwrap_or(100.0);
        let side =
            |axis| Some((scene.number(&format!("render.resolution_{axis}"))? * percentage / 100.0).max(1.0) as u32);
        let own = side("x").zip(side("y")).map(<[u32; 2]>::from);
        self.set("resolution", own);
        let given = root.get("resolution").map(|node| [0, 1].map(|side| node.items()[side].as_integer().unwrap_or(1)));
        // Half of a border and half of a crop would be neither.
        if self.is_on("render.use_border") && root.get("crop").is_none() {
            let size = given.or(own);
            let crop = size.and_then(|size| border(scene, size));
            if crop
                .as_ref()
                .zip(size)
                .is_some_and(|(crop, [width, height])| crop["width"] != width || crop["height"] != height)
            {
                let how = "an EXR keeps its place in the frame, and other formats are cut to it";
                self.notices.push(Notice::Info(format!("only the file's Render Region is rendered: {how}")));
            }
            self.set("crop", crop);
        }
        let mist = &self.survey.header.settings.mist;
        let power = match mist.text("falloff") {
            Some("LINEAR") => 1.0,
            Some("INVERSE_QUADRATIC") => 0.5,
            _ => 2.0,
        };
        let range = mist.number("start").zip(mist.number("depth"));
        self.set(
            "mist",
            range.map(|(start, depth)| json!({"start": start.min(1e9), "depth": depth.min(1e9), "power": power})),
        );
        self.set("transparent", scene.flag("render.film_transparent"));
        if self.is_on("cycles.film_transparent_glass") {
            self.set("transparent_glass", self.cycles("film_transparent_roughness"));
        }
        self.set("exposure", self.cycles("film_exposure").map(|factor| libm::log2(factor).max(-64.0)));
        let filter = match scene.text("cycles.pixel_filter_type") {
            Some("BOX") => "box",
            Some("GAUSSIAN") => "gaussian",
            _ => "blackman-harris",
        };
        self.set("filter", Some(filter));
        // Cycles' box is always one pixel wide. Its least width, in single precision, is a little under ours.
        self.set(
            "filter_width",
            self.cycles("filter_width")
                .filter(|_| filter != "box" && root.get("filter").is_none())
                .map(|it| it.max(0.01)),
        );
    }

    fn sampling(&mut self) {
        let layer = &self.survey.header.settings.view_layer;
        let own = self.cycles("samples");
        let samples =
            match (layer.number("samples").filter(|&it| it > 0.0), self.scene.text("cycles.use_layer_samples")) {
                (None, _) | (_, Some("IGNORE")) => own,
                (Some(layers), Some("BOUNDED")) => own.map(|own| own.min(layers)),
                (layers, _) => layers,
            };
        self.set("samples", samples);
        if self.is_on("cycles.use_adaptive_sampling") {
            // At 0, Cycles chooses by the number of samples.
            let automatic = samples.map(|samples| (1.0 / samples).max(0.001));
            self.set("noise_threshold", self.cycles("adaptive_threshold").filter(|&it| it > 0.0).or(automatic));
        }
        self.set("time_limit", self.cycles("time_limit"));
        self.set("seed", self.cycles("seed").map(f64::abs));
        self.set(
            "denoise",
            Some(self.is_on("cycles.use_denoising") && layer.flag("cycles.use_denoising") != Some(false)),
        );
    }

    fn light_paths(&mut self) {
        // Cycles does not count the scattering that gives direct light.
        let most = f64::from(BounceLimits::MOST);
        let events = |name: &str| self.cycles(name).map(|bounces| (bounces + 1.0).min(most));
        let mut bounces = Map::new();
        for kind in ["diffuse", "glossy", "transmission", "volume"] {
            bounces.extend(events(&format!("{kind}_bounces")).map(|limit| (kind.into(), limit.into())));
        }
        bounces.extend(self.cycles("transparent_max_bounces").map(|it| ("transparent".into(), it.min(most).into())));
        self.set("max_bounces", events("max_bounces"));
        self.set("bounces", Some(bounces));
        let clamp = |name| self.cycles(name).filter(|&limit| limit > 0.0).map(|limit| limit.clamp(1e-6, 1e12));
        let (indirect, direct) = (clamp("sample_clamp_indirect"), clamp("sample_clamp_direct"));
        self.set("clamp", indirect);
        self.set("clamp_direct", direct);
        self.set("filter_glossy", self.cycles("blur_glossy"));
        let makes = |kind: &str| self.scene.flag(&format!("cycles.caustics_{kind}")).unwrap_or(true);
        self.set("caustics", Some(json!({"reflective": makes("reflective"), "refractive": makes("refractive")})));
    }

    /// Adds to a checked manifest every key that it lacks.
    pub fn lay_under(&self, root: &mut Node) -> Result<(), Vec<Problem>> {
        let origin = Origin::Scene(self.path.into());
        let parsed = yaml::parse(&Json::Object(self.keys.clone()).to_string(), Some(&origin));
        let mut under = parsed.map_err(|error| vec![Problem { origin, message: error.message }])?;
        if let Value::Map(entries) = &mut root.value {
            entries.retain(|entry| entry.key != "frames" || entry.node.as_text() != Some("all"));
        }
        // A setting that is out of our range is no problem if the manifest replaces it.
        if let Value::Map(entries) = &mut under.value {
            entries.retain(|entry| root.get(&entry.key).is_none() || matches!(entry.node.value, Value::Map(_)));
        }
        let problems = check::check(&mut under);
        merge(root, under);
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// Adds what no key can say, or what depends on the job's outputs.
    pub fn finish(&mut self, root: &Node, job: &mut Job) {
        let settings = &self.survey.header.settings;
        let (header, compositing) = (&self.survey.header, &mut job.compositing);
        compositing.has_own_holdouts = header.has_holdouts;
        compositing.has_volumes = header.has_volumes;
        compositing.has_catchers |= header.has_catchers;
        compositing.has_short_names = header.application_version.starts_with("4.");
        if !job.outputs.iter().any(|output| output.format == OutputFormat::Exr) {
            return;
        }
        if root.get("passes").is_none() {
            self.add_passes(root, job);
        }
        if job.compositing.passes.contains(&Pass::Aovs) {
            job.compositing.aovs = settings.aovs.iter().take(MAX_AOVS).cloned().collect();
            let lost = |aov: &Aov| {
                Notice::Unsupported(format!("the AOV {:?} gets no layer: a job has up to {MAX_AOVS}", aov.name))
            };
            self.notices.extend(settings.aovs.iter().skip(MAX_AOVS).map(lost));
        }
        if root.get("light_groups").is_some() {
            return;
        }
        for name in &settings.light_groups {
            let groups = &mut job.compositing.light_groups;
            if is_group_name(name) && groups.len() < MAX_LIGHT_GROUPS {
                groups.push(LightGroup {
                    name: name.clone(),
                    lights: Vec::new(),
                    materials: Vec::new(),
                    environment: false,
                });
            } else {
                let rule =
                    format!("a job has up to {MAX_LIGHT_GROUPS}, each named with up to 23 of A-Z, a-z, 0-9 and _");
                self.notices.push(Notice::Unsupported(format!("the light group {name:?} gets no layer: {rule}")));
            }
        }
    }

    fn add_passes(&mut self, root: &Node, job: &mut Job) {
        let settings = &self.survey.header.settings;
        let (layer, passes) = (&settings.view_layer, &mut job.compositing.passes);
        let on = PASSES.iter().filter(|(name, _)| settings.passes.iter().any(|pass| pass == name));
        passes.extend(on.flat_map(|(_, passes)| *passes));
        passes.extend((!settings.aovs.is_empty()).then_some(Pass::Aovs));
        if layer.flag("cycles.denoising_store_passes") == Some(true) {
            passes.extend([Pass::DenoisingAlbedo, Pass::DenoisingNormal]);
        }
        if layer.flag("cycles.pass_debug_sample_count") == Some(true) {
            passes.insert(Pass::SampleCount);
        }
        // Cycles has no vectors where it blurs.
        if job.motion_blur.is_some() {
            passes.remove(&Pass::Vector);
        }
        if let Some(levels) =
            layer.number("pass_cryptomatte_depth").filter(|_| root.get("cryptomatte_levels").is_none())
        {
            job.compositing.cryptomatte_levels = (levels as u8).clamp(2, 16).next_multiple_of(2);
        }
        if let Some(threshold) = layer.number("pass_alpha_threshold").filter(|_| root.get("alpha_threshold").is_none())
        {
            job.compositing.alpha_threshold = threshold as f32;
        }
        self.notices.extend(output::spare_passes(job));
    }
}

/// As Blender rounds it. Its rows count from the bottom.
fn border(scene: &Rna, [width, height]: [u32; 2]) -> Option<Json> {
    let edge =
        |name: &str, side: u32| Some((scene.number(&format!("render.border_{name}"))? as f32 * side as f32) as u32);
    let (left, right) = (edge("min_x", width)?, edge("max_x", width)?.min(width));
    let (bottom, top) = (edge("min_y", height)?, edge("max_y", height)?.min(height));
    (left < right && bottom < top)
        .then(|| json!({"x": left, "y": height - top, "width": right - left, "height": top - bottom}))
}

fn merge(over: &mut Node, under: Node) {
    let Value::Map(defaults) = under.value else { return };
    // `motion_blur: true` asks for no other shutter than the file's.
    if over.value == Value::Bool(true) {
        over.value = Value::Map(Vec::new());
    }
    let Value::Map(entries) = &mut over.value else { return };
    for default in defaults {
        match entries.iter_mut().find(|entry| entry.key == default.key) {
            Some(Entry { node, .. }) => merge(node, default.node),
            None => entries.push(default),
        }
    }
}
