//! The GPU's kernels, and which of them a scene needs.

use super::layout::*;

/// A kernel of kernels/stages. Each takes one `Wave` and loops over its work. So it is launched with as many blocks as
/// the card runs at once, each of as many threads as it allows, and with no dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Shade,
    Explore,
    CrossVolume,
    FirstHit,
    TrackShadow,
    Filter,
    Track,
    Walk,
    Trace,
    Shadow,
    Start,
    Group,
    Divert,
    Resolve,
    Gather,
    Learn,
    UpdateGuide,
    Checksum,
}

impl Stage {
    /// Those that take longest to compile come first.
    pub const ALL: [Self; 18] = [
        Self::Shade,
        Self::Explore,
        Self::CrossVolume,
        Self::FirstHit,
        Self::TrackShadow,
        Self::Filter,
        Self::Track,
        Self::Walk,
        Self::Trace,
        Self::Shadow,
        Self::Start,
        Self::Group,
        Self::Divert,
        Self::Resolve,
        Self::Gather,
        Self::Learn,
        Self::UpdateGuide,
        Self::Checksum,
    ];

    pub fn kernel_name(self) -> &'static str {
        match self {
            Self::Shade => "shade",
            Self::Explore => "explore",
            Self::CrossVolume => "cross_volume",
            Self::FirstHit => "first_hit",
            Self::TrackShadow => "track_shadow",
            Self::Filter => "filter",
            Self::Track => "track",
            Self::Walk => "walk",
            Self::Trace => "trace",
            Self::Shadow => "shadow",
            Self::Start => "start",
            Self::Group => "group",
            Self::Divert => "divert",
            Self::Resolve => "resolve",
            Self::Gather => "gather",
            Self::Learn => "learn",
            Self::UpdateGuide => "update",
            Self::Checksum => "checksum",
        }
    }

    /// It does so little that it would gain nothing from knowing the scene's features.
    pub(super) fn is_light(self) -> bool {
        self as usize >= Self::Group as usize
    }

    /// Whether some scene with no more than these features needs it.
    pub(super) fn may_serve(self, features: Features) -> bool {
        let any_of = match self {
            Self::Explore | Self::Learn | Self::UpdateGuide => FEATURE_GUIDING,
            Self::CrossVolume => FEATURE_VOLUMES,
            Self::Track | Self::TrackShadow => FEATURE_VARYING_VOLUMES,
            Self::Walk => FEATURE_SUBSURFACE,
            Self::Divert => FEATURE_VOLUMES | FEATURE_SUBSURFACE,
            Self::FirstHit | Self::Gather => FEATURE_PASSES,
            Self::Filter => FEATURE_TRANSPARENT_SURFACES | FEATURE_WORLD_GRAPH,
            Self::Group => FEATURE_GRAPHS,
            Self::Shade | Self::Trace | Self::Shadow | Self::Start | Self::Resolve | Self::Checksum => return true,
        };
        features & any_of != 0
    }

    pub fn is_needed(self, features: Features) -> bool {
        self.may_serve(features) && !(self == Self::Filter && Self::TrackShadow.may_serve(features))
    }

    pub fn needed_by(features: Features) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |stage| stage.is_needed(features))
    }
}
