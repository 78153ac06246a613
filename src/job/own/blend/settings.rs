//! A `.blend`'s settings, as the manifest keys that mean the same.

use serde_json::{Map, Value as Json, json};

use super::passes::PASSES;
use super::{lacking, output};
use crate::export::{Aov, Rna};
use crate::job::keys::{MAX_LIGHT_GROUPS, is_group_name};
use crate::job::model::{BounceLimits, Frames, Job, MAX_AOVS, OutputFormat, Pass};
use crate::job::own::defaults::Defaults;
use crate::job::syntax::Node;
use crate::scene::Notice;
use crate::scene::settings::LightGroup;

impl Defaults<'_> {
    /// A setting that this release of Blender lacks keeps the key's own default.
    pub(in crate::job::own) fn read_blend(&mut self, frames: Option<Frames>, root: &Node) {
        self.set("up_axis", Some("z"));
        self.time(frames, root);
        self.film(root);
        self.sampling();
        self.light_paths();
        let keys = output::keys(self.survey, root, self.path, &mut self.notices);
        self.keys.extend(keys);
    }

    fn cycles(&self, name: &str) -> Option<f64> {
        self.scene.number(&format!("cycles.{name}"))
    }

    fn is_on(&self, path: &str) -> bool {
        self.scene.flag(path) == Some(true)
    }

    fn time(&mut self, frames: Option<Frames>, root: &Node) {
        let scene = self.scene;
        self.set_frames(frames);
        self.set("fps", scene.number("render.fps").map(|fps| fps / scene.number("render.fps_base").unwrap_or(1.0)));

        let length = scene.number("render.motion_blur_shutter").filter(|_| self.is_on("render.use_motion_blur"));
        let before = match scene.text("render.motion_blur_position") {
            Some("START") => 0.0,
            Some("END") => 1.0,
            _ => 0.5,
        };
        self.shutter = length.map_or([0.0; 2], |length| [-before * length, (1.0 - before) * length]);
        // An export has the shutter of the job that it was made for.
        self.set_shutter(self.survey.header.options.shutter.or(length.map(|_| self.shutter)), root);
    }

    fn film(&mut self, root: &Node) {
        let scene = self.scene;
        let percentage = scene.number("render.resolution_percentage").unwrap_or(100.0);
        let side =
            |axis| Some((scene.number(&format!("render.resolution_{axis}"))? * percentage / 100.0).max(1.0) as u32);
        let own = side("x").zip(side("y")).map(<[u32; 2]>::from);
        self.set("resolution", own);
        let given = root.get("resolution").map(|node| [0, 1].map(|side| node.items()[side].as_integer().unwrap_or(1)));
        // Half of a border and half of a crop would be neither, and a border is drawn for the file's own camera.
        if self.is_on("render.use_border") && root.get("crop").is_none() && root.list("views").is_empty() {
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

    /// Adds what no key can say, or what depends on the job's outputs.
    pub(in crate::job::own) fn finish_blend(&mut self, root: &Node, job: &mut Job) {
        let settings = &self.survey.header.settings;
        self.notices.extend(lacking::notices(settings));
        let (header, compositing) = (&self.survey.header, &mut job.compositing);
        compositing.has_own_holdouts = header.has_holdouts;
        compositing.has_catchers |= header.has_catchers;
        compositing.has_short_names = header.application_version.starts_with("4.");
        if !job.outputs.iter().any(|output| output.format == OutputFormat::Exr) {
            return;
        }
        if root.get("passes").is_none() && job.model.is_none() {
            self.add_passes(root, job);
        }
        if job.compositing.passes.contains(&Pass::Aovs) {
            job.compositing.aovs = settings.aovs.iter().take(MAX_AOVS).cloned().collect();
            let lost = |aov: &Aov| {
                Notice::Unsupported(format!("the AOV {:?} gets no layer: a job has up to {MAX_AOVS}", aov.name))
            };
            self.notices.extend(settings.aovs.iter().skip(MAX_AOVS).map(lost));
        }
        if root.get("light_groups").is_some() || job.model.is_some() {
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
