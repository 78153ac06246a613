//! A film's passes, as the layers of an EXR. docs/passes.md says what each holds.

use glam::{DVec3, Vec3};

use super::layer::{Layer, Layers};
use super::{cryptomatte, cycles, matrices};
use crate::film::{Channel, Film, Pixel};
use crate::job::{ColorSpace, Job, OTHER_LIGHT, Pass};
use crate::output::color::TO_ACES_CG;
use crate::scene::FrameMetadata;

/// As in Cycles.
const DEPTH_OF_SKY: f32 = 1e10;

const RGB: &[&str; 3] = &["R", "G", "B"];
const XYZ: &[&str; 3] = &["X", "Y", "Z"];
const UV: &[&str; 2] = &["u", "v"];

impl Layers {
    pub fn of(job: &Job, metadata: &FrameMetadata, film: &Film) -> Self {
        let (settings, names) = (&job.compositing, &metadata.names);
        let in_space = |colour: [f32; 3]| match job.files.exr_color_space {
            ColorSpace::Rec709 => Vec3::from(colour),
            ColorSpace::AcesCg => TO_ACES_CG * Vec3::from(colour),
        };
        let gain = libm::exp2f(job.exposure);
        let light = |name: &str, radiance: &(dyn Fn(Pixel) -> [f32; 3] + Sync)| {
            Layer::new(name, RGB, film.map(|pixel| (in_space(radiance(pixel)) * gain).into()))
        };
        let camera = (metadata.camera)(metadata.origin);
        let matrices = matrices::of(&camera, metadata.origin, job.resolution);
        let mut all = Self { matrices, pixel_aspect: Some(camera.pixel_aspect), ..Self::default() };
        for &pass in &settings.passes {
            let name = pass.word();
            let albedo = |channel| Layer::new(name, RGB, film.map(|pixel| in_space(pixel.mean(channel)).into()));
            let normal = |channel| Layer::new(name, XYZ, film.map(|pixel| pixel.direction(channel)));
            let layer = match pass {
                Pass::Albedo => albedo(Channel::Albedo),
                Pass::Normal => normal(Channel::Normal),
                Pass::DenoisingAlbedo => albedo(Channel::DenoisingAlbedo),
                Pass::DenoisingNormal => normal(Channel::DenoisingNormal),
                Pass::Direct => light(name, &|pixel| pixel.mean(Channel::Direct)),
                Pass::Indirect => light(name, &|pixel| pixel.indirect()),
                Pass::Depth => {
                    let depth = |[.., depth]: [f32; 4]| [if depth == 0.0 { DEPTH_OF_SKY } else { depth }];
                    Layer::new(name, &["Z"], film.map(|pixel| depth(pixel.floats(Channel::Centre)))).in_floats()
                }
                Pass::Position => {
                    let in_world = |[x, y, z, depth]: [f32; 4]| match depth == 0.0 || metadata.origin == DVec3::ZERO {
                        true => [x, y, z],
                        false => (metadata.origin + Vec3::new(x, y, z).as_dvec3()).as_vec3().into(),
                    };
                    Layer::new(name, XYZ, film.map(|pixel| in_world(pixel.floats(Channel::Centre)))).in_floats()
                }
                Pass::Motion => {
                    all.layers.push(Layer::new("backward", UV, floats(film, Channel::Motion, 0)).in_floats());
                    Layer::new("forward", UV, floats(film, Channel::Motion, 2)).in_floats()
                }
                Pass::Vector => {
                    let as_cycles = |[x, y, z, w]: [f32; 4]| [x, y, 0.0 - z, 0.0 - w];
                    let vectors = film.map(|pixel| as_cycles(pixel.floats(Channel::Motion)));
                    Layer::new(name, &["X", "Y", "Z", "W"], vectors).in_floats()
                }
                Pass::SampleCount => Layer::new(name, &["Y"], film.map(|pixel| [pixel.samples() as f32])).in_floats(),
                Pass::Variance => {
                    let squared = |error: Vec3| (error * error).min(Vec3::MAX).into();
                    Layer::new(name, RGB, film.map(|pixel| squared(in_space(pixel.error()) * gain))).in_floats()
                }
                Pass::CryptomatteObject => {
                    cryptomatte::add(&mut all, job, film, "CryptoObject", Channel::ObjectIds, &names.objects);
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
        all.layers.extend(cycles::layers(job, film, &in_space));
        let groups = settings.light_groups.iter().map(|group| group.name.as_str()).chain([OTHER_LIGHT]);
        for (group, name) in groups.take(film.channels().place(Channel::LightGroups).len()).enumerate() {
            all.layers.push(light(&format!("light_{name}"), &|pixel| pixel.light_group(group)));
        }
        for mut aov in cycles::aovs(job, film) {
            while all.layers.iter().any(|layer| layer.name == aov.name) {
                aov.name += "_aov";
            }
            all.layers.push(aov);
        }
        all.layers.iter_mut().for_each(|layer| layer.values = job.trim(std::mem::take(&mut layer.values)));
        all
    }
}

fn floats<const N: usize>(film: &Film, channel: Channel, first: usize) -> Vec<[f32; N]> {
    film.map(|pixel| {
        let all = pixel.floats(channel);
        std::array::from_fn(|index| all[first + index])
    })
}
