//! What a USD stage says of its job: its time codes, its camera, and UsdRender's settings.

mod products;
mod vars;

use serde_json::{Value as Json, json};

use super::defaults::Defaults;
use crate::job::model::{Frames, Job, OutputFormat, Pass};
use crate::job::syntax::Node;
use crate::scene::Notice;

/// Of a stage that has a camera and no render settings.
const USUAL_WIDTH: f64 = 1920.0;
const LINEAR_SPACES: [&str; 5] = ["", "lin_rec709", "lin_rec709_scene", "lin_srgb", "linear rec.709 (srgb)"];

impl Defaults<'_> {
    pub(super) fn read_stage(&mut self, frames: Option<Frames>, root: &Node) {
        let (stage, header) = (&self.scene.0, &self.survey.header);
        let camera = &stage["cameras"][root.text("camera").or(header.camera.as_deref()).unwrap_or_default()];
        // A camera of the manifest's own has nothing of the stage's.
        let camera = if root.get("camera").is_some_and(|it| it.as_text().is_none()) || !root.list("views").is_empty() {
            &Json::Null
        } else {
            camera
        };
        let (view, is_export) = (&stage["view"], frames.is_some());
        let has_many = match root.frames("frames").or(frames.clone()) {
            Some(frames) => frames.count() > 1,
            None => stage["frame_end"] != stage["frame_start"],
        };
        self.set("up_axis", Some(if stage["up_axis"] == "Z" { "z" } else { "y" }));
        self.set_frames(frames);
        self.set("fps", stage["fps"].as_f64());
        self.set("exposure", camera["exposure_scale"].as_f64().map(|scale| libm::log2(scale).clamp(-64.0, 64.0)));

        let is_sharp = view["disableMotionBlur"] == true || view["instantaneousShutter"] == true;
        let own = camera["shutter:open"].as_f64().zip(camera["shutter:close"].as_f64()).map(<[f64; 2]>::from);
        // An export has the shutter of the job that it was made for.
        let times = if is_export { header.options.shutter } else { own.filter(|_| !is_sharp) };
        self.set_shutter(times.filter(|[opens, closes]| opens < closes), root);

        self.frame_size(view, camera, root);
        let products = products::rendered(stage, &mut self.notices);
        if root.get("output").is_none() {
            let paths = products::outputs(&products, self.survey.reference_frame(), has_many, &mut self.notices);
            self.set("output", (!paths.is_empty()).then_some(paths));
        }
        // A dome is in the picture, as it is in other renderers.
        let has_alpha = products.iter().flat_map(|it| vars::of(it)).any(vars::has_alpha);
        self.set("transparent", Some(has_alpha && stage["has_dome"] != true && root.get("environment").is_none()));
        let space = stage["render"]["renderingColorSpace"].as_str().unwrap_or_default();
        if !LINEAR_SPACES.contains(&space.to_lowercase().as_str()) {
            self.notices.push(Notice::Unsupported(format!("it is rendered in linear Rec. 709, and not in {space:?}")));
        }
    }

    fn frame_size(&mut self, view: &Json, camera: &Json, root: &Node) {
        let shape = camera["verticalAperture"].as_f64().zip(camera["horizontalAperture"].as_f64());
        let of_camera = shape.map(|(high, wide)| [USUAL_WIDTH, (USUAL_WIDTH * high / wide).round()]);
        let own = numbers(&view["resolution"]).or(of_camera.filter(|[_, height]| (1.0..=8192.0).contains(height)));
        self.set("resolution", own.map(|size| size.map(|side| side as i64)));

        let given = root.get("resolution").map(|node| [0, 1].map(|side| node.items()[side].as_integer().unwrap_or(1)));
        let size = given.map(|size: [u32; 2]| size.map(f64::from)).or(own).filter(|_| root.get("crop").is_none());
        let Some((window, [width, height])) = numbers::<4>(&view["dataWindowNDC"]).zip(size) else { return };
        if window.iter().any(|edge| !(0.0..=1.0).contains(edge)) {
            self.notices.push(Notice::Unsupported("the data window's overscan is left out".into()));
        }
        // A pixel is inside if its centre is. The window's rows count from the bottom.
        let edge = |index: usize, side: f64| (window[index].clamp(0.0, 1.0) * side - 0.5).ceil() as i64;
        let [left, bottom, right, top] = [edge(0, width), edge(1, height), edge(2, width), edge(3, height)];
        self.set(
            "crop",
            Some(json!({"x": left, "y": height as i64 - top, "width": right - left, "height": top - bottom})),
        );
    }

    pub(super) fn finish_stage(&mut self, root: &Node, job: &mut Job) {
        if root.get("passes").is_some() || job.model.is_some() {
            return;
        }
        let has_layers = job.outputs.iter().any(|output| output.format == OutputFormat::Exr);
        for var in products::rendered(&self.scene.0, &mut Vec::new()).into_iter().flat_map(vars::of) {
            let why = match vars::pass(var) {
                _ if vars::is_picture(var) => continue,
                Some(_) if !has_layers => "only an EXR has layers",
                Some(Pass::Motion) if job.motion_blur.is_some() => "the frame has motion blur",
                Some(pass) => {
                    job.compositing.passes.insert(pass);
                    continue;
                }
                None => "tilefarm has no such pass",
            };
            let notice = Notice::Unsupported(format!("the render var {} is left out, since {why}", var["name"]));
            self.notices.extend((!self.notices.contains(&notice)).then_some(notice));
        }
    }
}

fn numbers<const N: usize>(value: &Json) -> Option<[f64; N]> {
    value.as_array()?.iter().map(Json::as_f64).collect::<Option<Vec<_>>>()?.try_into().ok()
}
