//! The channels that a job's passes, denoiser and adaptive sampling need in its film.

use super::{Job, Pass};
use crate::film::{BLOCK_WORDS, Channel, Channels};
use crate::kernel::layout::CATCHER_BLOCKS;

impl Job {
    /// Whether it has depth, position or motion, which come from one ray through each pixel's centre.
    pub fn has_centre_passes(&self) -> bool {
        let channels = self.channels();
        channels.has(Channel::Centre) || channels.has(Channel::Motion)
    }

    /// The times of the frames before and after `frame`, if the job has motion vectors.
    pub fn motion_vector_times(&self, frame: i64) -> Option<[f64; 2]> {
        self.channels()
            .has(Channel::Motion)
            .then(|| [-1.0, 1.0].map(|step| (self.shown_frame(frame) as f64 + step) / self.fps))
    }

    pub fn channels(&self) -> Channels {
        let settings = &self.compositing;
        let wants = |passes: &[Pass]| usize::from(passes.iter().any(|pass| settings.passes.contains(pass)));
        // Twice the ids that are written, so that those can be chosen by their counts.
        let id_blocks = 2 * usize::from(settings.cryptomatte_levels) / BLOCK_WORDS;
        Channels::new(|channel| match channel {
            Channel::Image => 1,
            Channel::Direct => wants(&[Pass::Direct, Pass::Indirect]),
            Channel::LightGroups => settings.light_groups.len() + usize::from(!settings.light_groups.is_empty()),
            Channel::Albedo => wants(&[Pass::Albedo]),
            Channel::Normal => wants(&[Pass::Normal]),
            Channel::DenoisingAlbedo => wants(&[Pass::DenoisingAlbedo]).max(self.denoise.into()),
            Channel::DenoisingNormal => wants(&[Pass::DenoisingNormal]).max(self.denoise.into()),
            Channel::DiffuseDirect => wants(&[Pass::DiffuseDirect]),
            Channel::GlossyDirect => wants(&[Pass::GlossyDirect]),
            Channel::TransmissionDirect => wants(&[Pass::TransmissionDirect]),
            Channel::VolumeDirect => wants(&[Pass::VolumeDirect]),
            Channel::DiffuseIndirect => wants(&[Pass::DiffuseIndirect]),
            Channel::GlossyIndirect => wants(&[Pass::GlossyIndirect]),
            Channel::TransmissionIndirect => wants(&[Pass::TransmissionIndirect]),
            Channel::VolumeIndirect => wants(&[Pass::VolumeIndirect]),
            Channel::VolumeColor => wants(&[Pass::VolumeColor]),
            Channel::Emission => wants(&[Pass::Emission]),
            Channel::Environment => wants(&[Pass::Environment]),
            Channel::Mist => wants(&[Pass::Mist]),
            // Their light is divided by their colour.
            Channel::DiffuseColor => wants(&[Pass::DiffuseDirect, Pass::DiffuseIndirect, Pass::DiffuseColor]),
            Channel::GlossyColor => wants(&[Pass::GlossyDirect, Pass::GlossyIndirect, Pass::GlossyColor]),
            Channel::TransmissionColor => {
                wants(&[Pass::TransmissionDirect, Pass::TransmissionIndirect, Pass::TransmissionColor])
            }
            Channel::Aovs => 2 * settings.aovs.len(),
            Channel::Catcher => usize::from(settings.has_catchers) * CATCHER_BLOCKS as usize,
            Channel::Negative => settings.has_volumes.into(),
            Channel::Half => wants(&[Pass::Variance]).max(self.noise_threshold.is_some().into()),
            Channel::Clear => usize::from(settings.has_alpha()),
            Channel::Centre => wants(&[Pass::Depth, Pass::Position]),
            Channel::Motion => wants(&[Pass::Motion, Pass::Vector]),
            Channel::ObjectIds => wants(&[Pass::CryptomatteObject]) * id_blocks,
            Channel::MaterialIds => wants(&[Pass::CryptomatteMaterial]) * id_blocks,
        })
    }
}
