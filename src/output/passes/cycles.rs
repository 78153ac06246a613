//! The passes that mean what Cycles' do, under the names that Blender's compositor looks for.

use glam::Vec3;

use super::layer::Layer;
use crate::export::Aov;
use crate::film::{Channel, Pixel};
use crate::job::{Job, Pass};
use crate::output::catcher;
use crate::output::color::in_color_space;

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

pub fn layers(job: &Job) -> Vec<Layer> {
    let (settings, space, gain) = (&job.compositing, job.files.exr_color_space, libm::exp2f(job.exposure));
    let (has, age) = (|pass: Pass| settings.passes.contains(&pass), usize::from(settings.has_short_names));
    let mean = move |pixel: Pixel, channel| in_color_space(space, pixel.mean(channel));
    let mut layers = Vec::new();
    for (_, names, channel, divisor) in LIGHT.into_iter().filter(|it| has(it.0)) {
        layers.push(Layer::new(names[age], RGB, move |pixel| {
            let light = mean(pixel, channel) * gain;
            divisor.map_or(light, |divisor| divided(light, mean(pixel, divisor))).into()
        }));
    }
    for (_, names, channel) in COLORS.into_iter().filter(|it| has(it.0)) {
        layers.push(Layer::new(names[age], RGB, move |pixel| mean(pixel, channel).into()));
    }
    layers.extend(has(Pass::Mist).then(|| Layer::new("Mist", &["Z"], |pixel| [pixel.mean(Channel::Mist)[0]])));
    layers.extend(has(Pass::ShadowCatcher).then(|| Layer::new("Shadow Catcher", RGB, catcher::pass)));
    layers
}

pub fn aovs(job: &Job) -> Vec<Layer> {
    let layer = |(index, aov): (usize, &Aov)| {
        let side = move |pixel: Pixel, side: usize| Vec3::from(pixel.mean_at(Channel::Aovs, 2 * index + side));
        let value = move |pixel: Pixel| side(pixel, 0) - side(pixel, 1);
        match aov.is_color {
            true => Layer::new(&aov.name, RGB, move |pixel| value(pixel).into()),
            false => Layer::new(&aov.name, &["X"], move |pixel| [value(pixel).x]),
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
