//! The film's table of channels: what each word of a pixel means, and how two pixels combine.

use super::ids;

pub const BLOCK_WORDS: usize = 4;

/// A pixel is a run of these, and the image's comes first.
pub type Block = [u64; BLOCK_WORDS];

/// In the image's block, the samples of a pixel that are in no channel: not finite, skipped, or after its stop.
pub const DROPPED: usize = 3;

/// What a pixel can hold. Most channels are one block: three sums in fixed point, which saturate at `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Image,
    /// The light that scattered once at most.
    Direct,
    /// A block for each group, and one for the rest of the light.
    LightGroups,
    Albedo,
    /// With 1 added to each coordinate.
    Normal,
    /// The albedo and the normal of the first surface that is neither a mirror nor clear glass.
    DenoisingAlbedo,
    DenoisingNormal,
    /// By the kind of lobe that the camera saw: its light after one bounce, after more, and its albedo.
    DiffuseDirect,
    GlossyDirect,
    TransmissionDirect,
    VolumeDirect,
    DiffuseIndirect,
    GlossyIndirect,
    TransmissionIndirect,
    VolumeIndirect,
    DiffuseColor,
    GlossyColor,
    TransmissionColor,
    VolumeColor,
    /// What the camera sees itself.
    Emission,
    Environment,
    Mist,
    /// Two blocks for each: what is above zero, and what is below.
    Aovs,
    /// Three blocks: the light of shadow catchers, which is in the image too; their light with nothing else there; and
    /// what lies behind them.
    Catcher,
    /// The radiance of about half of the samples, and then their count.
    Half,
    /// What is to be taken from the image, whose sums have no sign. Only a volume's samples may be below zero.
    Negative,
    /// The count of the samples that are transparent. Where a sample may be partly so, the second word sums their shares,
    /// and the third those that are below zero.
    Clear,
    /// Not a sum: the bits of four floats, which sample 0 writes. They are the position and the depth at the pixel's
    /// centre, or zeros for the sky.
    Centre,
    /// Four floats, as `Centre`: the motion vectors to the frame before and to the frame after.
    Motion,
    /// Lists of ids with their counts. They come last, since they alone are not reduced by adding.
    ObjectIds,
    MaterialIds,
}

impl Channel {
    /// Each in the order of the kernels' `LOBE_PASS_` constants.
    pub const DIRECT: [Self; 4] =
        [Self::DiffuseDirect, Self::GlossyDirect, Self::TransmissionDirect, Self::VolumeDirect];
    pub const INDIRECT: [Self; 4] =
        [Self::DiffuseIndirect, Self::GlossyIndirect, Self::TransmissionIndirect, Self::VolumeIndirect];
    pub const COLORS: [Self; 4] = [Self::DiffuseColor, Self::GlossyColor, Self::TransmissionColor, Self::VolumeColor];

    /// In the order of a pixel, with the names that checkpoints store, which never change.
    const ALL: [(Self, &str); 31] = [
        (Self::Image, "image"),
        (Self::Direct, "direct"),
        (Self::LightGroups, "light_groups"),
        (Self::Albedo, "albedo"),
        (Self::Normal, "normal"),
        (Self::DenoisingAlbedo, "denoising_albedo"),
        (Self::DenoisingNormal, "denoising_normal"),
        (Self::DiffuseDirect, "diffuse_direct"),
        (Self::GlossyDirect, "glossy_direct"),
        (Self::TransmissionDirect, "transmission_direct"),
        (Self::VolumeDirect, "volume_direct"),
        (Self::DiffuseIndirect, "diffuse_indirect"),
        (Self::GlossyIndirect, "glossy_indirect"),
        (Self::TransmissionIndirect, "transmission_indirect"),
        (Self::VolumeIndirect, "volume_indirect"),
        (Self::DiffuseColor, "diffuse_color"),
        (Self::GlossyColor, "glossy_color"),
        (Self::TransmissionColor, "transmission_color"),
        (Self::VolumeColor, "volume_color"),
        (Self::Emission, "emission"),
        (Self::Environment, "environment"),
        (Self::Mist, "mist"),
        (Self::Aovs, "aovs"),
        (Self::Catcher, "catcher"),
        (Self::Half, "half"),
        (Self::Negative, "negative"),
        (Self::Clear, "clear"),
        (Self::Centre, "centre"),
        (Self::Motion, "motion"),
        (Self::ObjectIds, "object_ids"),
        (Self::MaterialIds, "material_ids"),
    ];
}

/// The channels that a film has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channels {
    /// Each channel's first block, and then the end of the last.
    starts: [u8; Channel::ALL.len() + 1],
}

impl Channels {
    pub const IMAGE: Self = {
        let mut starts = [1; _];
        starts[0] = 0;
        Self { starts }
    };

    /// `blocks_in` gives 0 for a channel that the film lacks.
    pub fn new(blocks_in: impl Fn(Channel) -> usize) -> Self {
        let mut starts = [0; _];
        for (index, (channel, _)) in Channel::ALL.into_iter().enumerate() {
            starts[index + 1] = starts[index] + blocks_in(channel) as u8;
        }
        Self { starts }
    }

    /// In one pixel.
    pub fn blocks(self) -> usize {
        self.starts[Channel::ALL.len()].into()
    }

    /// A channel's blocks among a pixel's. It is empty if the film lacks the channel.
    #[inline]
    pub fn place(&self, channel: Channel) -> std::ops::Range<usize> {
        self.starts[channel as usize].into()..self.starts[channel as usize + 1].into()
    }

    pub fn has(self, channel: Channel) -> bool {
        !self.place(channel).is_empty()
    }

    /// Where each of its blocks lies in a pixel of `wider`, which has at least as much of every channel.
    pub(super) fn places_in(self, wider: Self) -> Vec<usize> {
        Channel::ALL.iter().flat_map(|&(channel, _)| wider.place(channel).take(self.place(channel).len())).collect()
    }

    /// Of each of a pixel's words.
    pub fn word_names(self) -> Vec<String> {
        let passes = Channel::ALL[1..].iter().flat_map(|&(channel, name)| {
            (0..self.place(channel).len() * BLOCK_WORDS).map(move |word| format!("{name}.{word}"))
        });
        ["R", "G", "B", "dropped"].map(String::from).into_iter().chain(passes).collect()
    }

    /// Combines runs of pixels. It is commutative and associative, with zeros as its identity.
    pub(super) fn reduce(self, into: &mut [Block], from: &[Block]) {
        let add = |into: &mut [Block], from: &[Block]| {
            let words = into.as_flattened_mut().iter_mut().zip(from.as_flattened());
            words.for_each(|(into, from)| *into = into.saturating_add(*from));
        };
        let lists = [Channel::ObjectIds, Channel::MaterialIds].map(|channel| self.place(channel));
        if lists[0].start == self.blocks() {
            return add(into, from);
        }
        for (into, from) in into.chunks_mut(self.blocks()).zip(from.chunks(self.blocks())) {
            add(&mut into[..lists[0].start], from);
            for list in &lists {
                ids::merge(into[list.clone()].as_flattened_mut(), from[list.clone()].as_flattened());
            }
        }
    }
}
