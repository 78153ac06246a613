//! The passes that mean what Cycles' do, under the names that Blender's compositor looks for.

use glam::Vec3;

use super::layer::Layer;
use crate::export::Aov;
use crate::film::{Channel, Film, Pixel};
use crate::job::{Job, Pass};
use crate::output::catcher;

const RGB: &[&str; 3] = &["R", "G", "B"];

/// Each with its name since Blender 5 and before, its channel, and the colour that its light is divided by.
const LIGHT: [(Pass, [&str; 2], Channel, Option<Channel>); 10] = [
    (Pass::DiffuseDirect, ["Diffuse Direct", "DiffDir"], Channel::DiffuseDirect, Some(Channel::DiffuseColor)),
    (Pass::DiffuseIndirect, ["Diffuse Indirect", "DiffInd"], Channel::DiffuseIndirect, Some(Channel::DiffuseColor)),
    (Pass::GlossyDirect, ["Glossy Direct", "GlossDir"], Channel::GlossyDirect, Some(Channel::GlossyColor)),
    (Pass::GlossyIndirect, ["Glossy Indirect", "GlossInd"], Channel::GlossyIndirect, Some(Channel::GlossyColor)),
    (
        Pass::TransmissionDirect,
        ["Transmission Direct", "TransDir"],
        Channel::TransmissionDirect,
        Some(Channel::TransmissionColor),
    ),
    (
        Pass::TransmissionIndirect,
        ["Transmission Indirect", "TransInd"],
        Channel::TransmissionIndirect,
        Some(Channel::TransmissionColor),
    ),
    (Pass::VolumeDirect, ["Volume Direct", "VolumeDir"], Channel::VolumeDirect, None),
    (Pass::VolumeIndirect, ["Volume Indirect", "VolumeInd"], Channel::VolumeIndirect, None),
    (Pass::Emission, ["Emission", "Emit"], Channel::Emission, None),
    (Pass::Environment, ["Environment", "Env"], Channel::Environment, None),
];

const COLORS: [(Pass, [&str; 2], Channel); 4] = [
    (Pass::DiffuseColor, ["Diffuse Color", "DiffCol"], Channel::DiffuseColor),
    (Pass::GlossyColor, ["Glossy Color", "GlossCol"], Channel::GlossyColor),
    (Pass::TransmissionColor, ["Transmission Color", "TransCol"], Channel::TransmissionColor),
    (Pass::VolumeColor, ["Volume Color", "VolumeCol"], Channel::VolumeColor),
];

/// `in_space` takes a colour to the file's colour space.
pub fn layers(job: &Job, film: &Film, in_space: &(dyn Fn([f32; 3]) -> Vec3 + Sync)) -> Vec<Layer> {
    let (settings, gain) = (&job.compositing, libm::exp2f(job.exposure));
    let (has, age) = (|pass: Pass| settings.passes.contains(&pass), usize::from(settings.has_short_names));
    let color = |name: &str, value: &(dyn Fn(Pixel) -> Vec3 + Sync)| {
        Layer::new(name, RGB, film.map(|pixel| value(pixel).into()))
    };
    let mut layers = Vec::new();
    for (_, names, channel, divisor) in LIGHT.into_iter().filter(|it| has(it.0)) {
        layers.push(color(names[age], &|pixel| {
            let light = in_space(pixel.mean(channel)) * gain;
            divisor.map_or(light, |divisor| divided(light, in_space(pixel.mean(divisor))))
        }));
    }
    for (_, names, channel) in COLORS.into_iter().filter(|it| has(it.0)) {
        layers.push(color(names[age], &|pixel| in_space(pixel.mean(channel))));
    }
    layers
        .extend(has(Pass::Mist).then(|| Layer::new("Mist", &["Z"], film.map(|pixel| [pixel.mean(Channel::Mist)[0]]))));
    layers.extend(has(Pass::ShadowCatcher).then(|| color("Shadow Catcher", &|pixel| catcher::pass(pixel).into())));
    layers
}

pub fn aovs(job: &Job, film: &Film) -> Vec<Layer> {
    let layer = |(index, aov): (usize, &Aov)| {
        let side = |pixel: Pixel, side: usize| Vec3::from(pixel.mean_at(Channel::Aovs, 2 * index + side));
        let value = |pixel: Pixel| side(pixel, 0) - side(pixel, 1);
        match aov.is_color {
            true => Layer::new(&aov.name, RGB, film.map(|pixel| value(pixel).into())),
            false => Layer::new(&aov.name, &["X"], film.map(|pixel| [value(pixel).x])),
        }
    };
    job.compositing.aovs.iter().enumerate().map(layer).collect()
}

/// A channel with no colour takes the mean of the others, so that the light of a pure red surface is not red.
fn divided(light: Vec3, color: Vec3) -> Vec3 {
    let is_known = color.cmpgt(Vec3::ZERO);
    let known = Vec3::select(is_known, light / color, Vec3::ZERO);
    Vec3::select(is_known, known, Vec3::splat(known.element_sum() / is_known.bitmask().count_ones().max(1) as f32))
}
