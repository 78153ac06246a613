//! The box around all that the files ever draw, which places the automatic camera, the ground and the turntable.

use glam::{Affine3A, DVec3, Vec3};

use super::asset::span_of;
use super::evaluate::AnimatedScene;
use crate::scene::Instance;
use crate::scene::model::Bounds;

/// Every instance, at times spread over the whole animation, whichever frames are rendered. Views show one time.
fn for_each_instance(animated: &AnimatedScene, origin: DVec3, mut visit: impl FnMut(&Instance, Affine3A)) {
    const STEPS: u32 = 16;
    let rest = &animated.rest.instances;
    for (index, instance) in rest.iter().enumerate().filter(|(_, instance)| instance.is_static()) {
        visit(instance, animated.static_transform(index, origin));
    }
    if !rest.iter().all(Instance::is_static) {
        let [start, end] = span_of(&animated.assets).unwrap_or_default();
        let spread = || (0..=STEPS).map(|step| start + (end - start) * f64::from(step) / f64::from(STEPS)).collect();
        for seconds in animated.still_at.map_or_else(spread, |seconds| vec![seconds]) {
            let scene = animated.at(seconds, origin);
            scene.instances.iter().filter(|instance| !instance.is_static()).for_each(|it| visit(it, it.transform));
        }
    }
}

pub fn of(animated: &AnimatedScene, origin: DVec3) -> Bounds {
    of_chosen(animated, origin, |_| true)
}

pub fn of_first_file(animated: &AnimatedScene, origin: DVec3) -> Bounds {
    of_chosen(animated, origin, |instance| (instance.object as usize) < animated.assets[0].graph.objects.len())
}

fn of_chosen(animated: &AnimatedScene, origin: DVec3, is_chosen: impl Fn(&Instance) -> bool) -> Bounds {
    // The box of a rotated box is loose, and would leave the subject floating above the ground. Exact bounds cost a
    // pass over the vertices, which a forest of instances cannot afford.
    let mut affordable: usize = 100_000_000;
    let mut bounds: Option<Bounds> = None;
    for_each_instance(animated, origin, |instance, transform| {
        if !is_chosen(instance) {
            return;
        }
        let positions = &instance.geometry(&animated.rest).positions;
        // A mesh that was baked when the files were opened has no rig, and always gets exact bounds.
        let is_imported = instance.deformed.is_none() && (instance.mesh as usize) < animated.rigs.len();
        let mesh = is_imported.then(|| &animated.rest.meshes[instance.mesh as usize]);
        let loose = mesh.and_then(|mesh| Bounds::of(mesh.bounds.corners(transform)));
        let is_exact = transform.matrix3.to_cols_array().iter().filter(|entry| **entry != 0.0).count() == 3;
        let own = match loose {
            Some(loose)
                if is_exact || positions.len() > affordable || bounds == Bounds::around(bounds, Some(loose)) =>
            {
                Some(loose)
            }
            _ => {
                affordable = affordable.saturating_sub(positions.len());
                Bounds::of(positions.iter().map(|&position| transform.transform_point3(position)))
            }
        };
        bounds = Bounds::around(bounds, own);
    });
    bounds.unwrap_or(Bounds { min: Vec3::NEG_ONE, max: Vec3::ONE })
}
