//! Which rays see what, and how far a path may go, as the kernels read it.

use crate::job::{BounceLimits, PathSettings};
use crate::kernel::layout::{self, BounceCounts, Features};
use crate::scene::{FastGi, RayKinds, Scene};

/// As `RAY_` bits.
pub const fn kinds(kinds: RayKinds) -> u32 {
    kinds.bits() as u32 * layout::RAY_CAMERA
}

const _: () = assert!(
    kinds(RayKinds::SHADOW) == layout::RAY_SHADOW
        && kinds(RayKinds::DIFFUSE) == layout::RAY_DIFFUSE
        && kinds(RayKinds::GLOSSY) == layout::RAY_GLOSSY
        && kinds(RayKinds::TRANSMISSION) == layout::RAY_TRANSMISSION
);

pub fn most_bounces(limits: BounceLimits) -> BounceCounts {
    let BounceLimits { diffuse, glossy, transmission, transparent, volume: _ } = limits;
    let [diffuse, glossy, transmission, transparent] =
        [diffuse, glossy, transmission, transparent].map(|limit| limit.unwrap_or(BounceLimits::MOST));
    BounceCounts { diffuse, glossy, transmission, transparent }
}

pub fn rules(settings: PathSettings) -> layout::PathRules {
    layout::PathRules {
        clamp_direct: settings.clamp_direct.unwrap_or(0.0),
        filter_glossy: settings.filter_glossy,
        clear_glass: settings.transparent_glass.map_or(-1.0, |roughness| {
            let alpha = roughness * roughness;
            alpha * alpha
        }),
        has_reflective_caustics: settings.reflective_caustics.into(),
        has_refractive_caustics: settings.refractive_caustics.into(),
    }
}

pub fn fast_gi(FastGi { first_bounce, distance, sky_factor, ambient }: FastGi) -> layout::FastGi {
    layout::FastGi { first_bounce, distance, sky_factor, ambient }
}

pub fn features(scene: &Scene, limits: BounceLimits) -> Features {
    // Most lamps are hidden from the camera, whose rays they know without any of this.
    let of_lights = scene.lights.iter().zip(&scene.light_visibility).map(|(light, visibility)| {
        visibility.hidden_from.without(light.lamp().map_or(RayKinds::NONE, |_| RayKinds::CAMERA))
    });
    let all = scene.instances.iter().map(|instance| instance.hidden_from).chain(of_lights);
    let hidden = all.fold(scene.environment.hidden_from, |all, kinds| all | kinds);
    let is_limited = limits.diffuse.or(limits.glossy).or(limits.transmission).is_some();
    Features::from(hidden != RayKinds::NONE) * layout::FEATURE_VISIBILITY
        + Features::from(is_limited || hidden.intersects(RayKinds::SCATTERED)) * layout::FEATURE_RAY_KINDS
}

/// Whether some object stops shadow rays and not scattered ones, or the reverse. Only a light that is sampled then
/// casts the right shadows.
pub fn has_shadows_of_its_own(scene: &Scene) -> bool {
    let both = RayKinds::SHADOW | RayKinds::SCATTERED;
    scene.instances.iter().any(|it| it.hidden_from.intersects(both) && !it.hidden_from.contains(both))
}
