//! Whether a GPU gives the CPU's bits, shown on a small scene each time that it is opened.

use std::sync::Arc;

use super::backend::{Backend, LaunchOptions, Pulse, result_words};
use super::{Fault, FaultClass, FaultKind};
use crate::film::Resolution;
use crate::identity::CLASS;
use crate::job::Job;
use crate::pack::Pack;
use crate::pinned::{self, hash, render_on_host};
use crate::scene::settings::{Ground, LightKind, ShotLight};

/// The build's class if the GPU agrees with the CPU. One that computes otherwise gets a class named for its result, so
/// that its frames are marked `mixed` and it audits only its like. One that disagrees with itself is faulty.
pub fn class_of_gpu(gpu: &mut dyn Backend, pulse: Pulse) -> Result<String, Fault> {
    let pack = known_scene()?;
    let units = pinned::units(&pack);
    let mut render = || {
        // A pack that the device has not seen, so that it trains the guide again.
        let (pack, mut sums) = (Arc::new(Pack::clone(&pack)), vec![0; result_words(&pack, &units)]);
        gpu.submit(&pack, &units, LaunchOptions::default(), pulse)?.finish(&mut sums, pulse).map(|_| sums)
    };
    let sums = render()?;
    if sums == render_on_host(&pack, &units) {
        Ok(CLASS.to_owned())
    } else if sums == render()? {
        Ok(format!("{CLASS}-{}", hash(&sums)))
    } else {
        Err(Fault::new(FaultKind::Corrupt, FaultClass::Sticky, "two renders of a known scene differ"))
    }
}

/// A glossy floor between two facing lamps. It needs no file, and few features, which keeps its compilation short.
fn known_scene() -> Result<Arc<Pack>, Fault> {
    let lamp = |x: f32| ShotLight {
        name: String::new(),
        kind: LightKind::Area { size: [1.0, 2.0] },
        color: [2.0 + x, 2.0, 2.0 - x],
        position: [x.into(), 0.0, 0.0],
        direction: [-x, -1.0, 0.0],
        radius: 0.0,
        visibility: Default::default(),
    };
    let mut job = Job { resolution: Resolution { width: 16, height: 12 }, ..Job::of_white_sky() };
    job.shot.lights = vec![lamp(-1.0), lamp(1.0)];
    job.shot.ground =
        Some(Ground { height: None, size: None, color: [0.5; 3], roughness: 0.4, catches_shadows: false });
    pinned::pack_first_frame(&job).map_err(|error| Fault::crash(format!("cannot make the known scene: {error}")))
}
