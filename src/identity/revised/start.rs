//! The one time at which a scene's features are looked for.

use crate::scene::{Scene, StagedScene};

/// It is the same whichever frames are rendered, so that every run of a job agrees.
pub fn at_start(staged: &StagedScene, has_feature: impl FnOnce(&Scene) -> bool) -> bool {
    staged.scene_without_lens(staged.summary().start, staged.summary().origin).map_or(true, |scene| has_feature(&scene))
}
