//! A film's passes, as the layers of an EXR. docs/passes.md says what each holds.

use glam::{DVec3, Vec3};

use super::layer::{Layer, Layers};
use super::{cryptomatte, cycles, matrices};
use crate::film::{Channel, Film, Pixel};
use crate::job::{Job, OTHER_LIGHT, Pass};
use crate::output::color::in_color_space;
use crate::scene::FrameMetadata;

/// As in Cycles.
pub const DEPTH_OF_SKY: f32 = 1e10;
pub const OBJECT_MATTES: &str = "CryptoObject";

const RGB: &[&str; 3] = &["R", "G", "B"];
const XYZ: &[&str; 3] = &["X", "Y", "Z"];
const UV: &[&str; 2] = &["u", "v"];

impl Layers {
    pub fn of(job: &Job, metadata: &FrameMetadata, film: &Film) -> Self {
        let (settings, names) = (&job.compositing, &metadata.names);
        let (space, gain, origin) = (job.files.exr_color_space, libm::exp2f(job.exposure), metadata.origin);
        let in_space = move |colour| in_color_space(space, colour);
        let exposed = move |radiance| (in_space(radiance) * gain).into();
        let camera = (metadata.camera)(metadata.origin);
        let matrices = matrices::of(&camera, metadata.origin, job.resolution);
        let mut all = Self { matrices, pixel_aspect: Some(camera.pixel_aspect), ..Self::default() };
        for &pass in &settings.passes {
            let name = pass.word();
            let albedo = |channel| Layer::new(name, RGB, move |pixel| in_space(pixel.mean(channel)).into());
            let normal = |channel| Layer::new(name, XYZ, move |pixel| pixel.direction(channel));
            let layer = match pass {
                Pass::Albedo => albedo(Channel::Albedo),
                Pass::Normal => normal(Channel::Normal),
                Pass::DenoisingAlbedo => albedo(Channel::DenoisingAlbedo),
                Pass::DenoisingNormal => normal(Channel::DenoisingNormal),
                Pass::Direct => Layer::new(name, RGB, move |pixel| exposed(pixel.mean(Channel::Direct))),
                Pass::Indirect => Layer::new(name, RGB, move |pixel| exposed(pixel.indirect())),
                Pass::Depth => {
                    let depth = |[.., depth]: [f32; 4]| [if depth == 0.0 { DEPTH_OF_SKY } else { depth }];
                    Layer::new(name, &["Z"], move |pixel| depth(pixel.floats(Channel::Centre))).in_floats()
                }
                Pass::Position => {
                    let in_world = move |[x, y, z, depth]: [f32; 4]| match depth == 0.0 || origin == DVec3::ZERO {
                        true => [x, y, z],
                        false => (origin + Vec3::new(x, y, z).as_dvec3()).as_vec3().into(),
                    };
                    Layer::new(name, XYZ, move |pixel| in_world(pixel.floats(Channel::Centre))).in_floats()
                }
                Pass::Motion => {
                    all.layers.push(Layer::new("backward", UV, |pixel| motion(pixel, 0)).in_floats());
                    Layer::new("forward", UV, |pixel| motion(pixel, 2)).in_floats()
                }
                Pass::Vector => {
                    let as_cycles = |[x, y, z, w]: [f32; 4]| [x, y, 0.0 - z, 0.0 - w];
                    let vectors = move |pixel: Pixel| as_cycles(pixel.floats(Channel::Motion));
                    Layer::new(name, &["X", "Y", "Z", "W"], vectors).in_floats()
                }
                Pass::SampleCount => Layer::new(name, &["Y"], move |pixel| [pixel.samples() as f32]).in_floats(),
                Pass::Variance => {
                    let squared = |error: Vec3| (error * error).min(Vec3::MAX).into();
                    Layer::new(name, RGB, move |pixel| squared(in_space(pixel.error()) * gain)).in_floats()
                }
                Pass::CryptomatteObject => {
                    cryptomatte::add(&mut all, job, film, OBJECT_MATTES, Channel::ObjectIds, &names.objects);
                    continue;
                }
                Pass::CryptomatteMaterial => {
                    cryptomatte::add(&mut all, job, film, "CryptoMaterial", Channel::MaterialIds, &names.materials);
                    continue;
                }
                _ => continue,
            };
            all.layers.push(layer);
        }
        all.layers.extend(cycles::layers(job));
        let groups = settings.light_groups.iter().map(|group| group.name.as_str()).chain([OTHER_LIGHT]);
        for (group, name) in groups.take(film.channels().place(Channel::LightGroups).len()).enumerate() {
            all.layers.push(Layer::new(&format!("light_{name}"), RGB, move |pixel| exposed(pixel.light_group(group))));
        }
        for mut aov in cycles::aovs(job) {
            while all.layers.iter().any(|layer| layer.name == aov.name) {
                aov.name += "_aov";
            }
            all.layers.push(aov);
        }
        let (region, window) = (job.region(), job.window());
        Self { film: Some((film.clone(), [window.x - region.x, window.y - region.y])), ..all }
    }
}

fn motion(pixel: Pixel, first: usize) -> [f32; 2] {
    let all = pixel.floats(Channel::Motion);
    [all[first], all[first + 1]]
}
