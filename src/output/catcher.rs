//! Shadow catchers, from the sums of a pixel. A catcher is not seen itself, and darkens what lies behind it.

use glam::Vec3;

use crate::film::{Channel, Pixel};
use crate::job::{Job, Pass};
use crate::kernel::layout::{CATCHER_BARE, CATCHER_BEHIND, CATCHER_LIT};

fn block(pixel: Pixel, block: u32) -> Vec3 {
    pixel.mean_at(Channel::Catcher, block as usize).into()
}

/// The light of the catchers over what it would be with nothing else there.
fn ratio(pixel: Pixel) -> Vec3 {
    let bare = block(pixel, CATCHER_BARE);
    Vec3::select(bare.cmpgt(Vec3::ZERO), block(pixel, CATCHER_LIT) / bare, Vec3::ONE)
}

/// What a plate is multiplied by. As in Cycles, an edge against a transparent sky fades to 1.
pub fn pass(pixel: Pixel) -> [f32; 3] {
    Vec3::ONE.lerp(ratio(pixel), pixel.alpha()).into()
}

/// What shows of the background. Where the job has the pass, the shadow is left to that.
fn behind(pixel: Pixel, job: &Job) -> Vec3 {
    let has_pass = job.compositing.passes.contains(&Pass::ShadowCatcher);
    block(pixel, CATCHER_BEHIND) * if has_pass { 1.0 } else { (ratio(pixel).element_sum() / 3.0).min(1.0) }
}

pub fn radiance(pixel: Pixel, job: &Job) -> Vec3 {
    Vec3::from(pixel.foreground()) + if job.compositing.transparent { Vec3::ZERO } else { behind(pixel, job) }
}

pub fn alpha(pixel: Pixel, job: &Job) -> f32 {
    (pixel.alpha() - if job.compositing.transparent { behind(pixel, job).element_sum() / 3.0 } else { 0.0 }).max(0.0)
}
