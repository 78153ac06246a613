//! Telling whether a shot is far from the origin, and readying it if it is.

use glam::{DAffine3, DVec3, Vec3};

use super::asset::{PlacedAsset, span_of};
use super::bounds;
use super::evaluate::AnimatedScene;
use crate::scene::graph::Snapshot;
use crate::scene::graph::animation::Target;
use crate::scene::model::Bounds;
use crate::scene::model::precision::{NEAR, Precision, is_lost_at, is_off_centre, reach};
use crate::scene::{Mesh, Shared, SharedMesh};

/// The precision that the shot needs. A mesh that is stored in single precision, far from its own origin, is measured
/// from its middle from here on.
pub fn choose_precision(animated: &mut AnimatedScene) -> Precision {
    let (mut longest_step, mut camera_step, mut off_centre) = (0.0_f64, 0.0, Vec::new());
    let (mut least, mut greatest) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for (index, asset) in animated.assets.iter().enumerate() {
        let (graph, now) = (&asset.graph, asset.transforms_at(0.0, Precision::Double));
        let steps = longest_steps(asset, &now);
        for part in &graph.parts {
            let joint = part.skin.and_then(|skin| graph.skins[skin as usize].first());
            let (node, offset) = joint.copied().unwrap_or((part.node, part.offset));
            let (to_world, bounds) =
                (now.world[node] * offset.as_daffine3(), animated.rest.meshes[part.mesh as usize].bounds);
            let (middle, radius) = (bounds.center().as_dvec3(), f64::from(bounds.radius()) * stretch(to_world));
            if is_off_centre(reach(middle) * stretch(to_world), radius) {
                off_centre.push(part.mesh);
            }
            longest_step = longest_step.max(steps[node]).max(reach(to_world.translation - now.world[node].translation));
            let middle = to_world.transform_point3(middle);
            (least, greatest) = (least.min(middle - radius), greatest.max(middle + radius));
        }
        if let Some(camera) = animated.camera_in(index) {
            camera_step = steps[graph.cameras[camera].node];
        }
    }
    off_centre.sort_unstable();
    off_centre.dedup();
    off_centre.into_iter().for_each(|mesh| recentre(animated, mesh));

    let is_small = is_lost_at(reach(least.midpoint(greatest)), reach(greatest - least) / 2.0);
    let is_seen_from_afar = least.x <= greatest.x && camera_step.min(reach(least).max(reach(greatest))) > NEAR;
    let is_far = longest_step > NEAR || is_small || is_seen_from_afar || !animated.centres.is_empty();
    if is_far { Precision::Double } else { Precision::Single }
}

/// The most by which a transform lengthens an axis.
fn stretch(transform: DAffine3) -> f64 {
    transform.x_axis.length().max(transform.y_axis.length()).max(transform.z_axis.length())
}

/// For each node, the longest translation on the way down to it, at any key. Two that cancel still lose digits.
fn longest_steps(asset: &PlacedAsset, now: &Snapshot) -> Vec<f64> {
    let (graph, root) = (&asset.graph, asset.transform(Precision::Double));
    let mut own: Vec<_> = now.state.nodes.iter().map(|node| reach(node.local(Precision::Double).translation)).collect();
    for track in &graph.tracks {
        if let Target::Translation(node) = track.target {
            let keys = track.curve.times.iter().map(|&time| reach(track.curve.point_at(time)));
            own[node] = keys.fold(own[node], f64::max);
        }
    }
    let parent_of = |node: usize| graph.state.nodes[node].parent.map_or(root, |parent| now.world[parent]);
    graph.inherited(reach(root.translation), |node, above| above.max(own[node] * stretch(parent_of(node))))
}

fn recentre(animated: &mut AnimatedScene, index: u32) {
    let shared = &mut animated.rest.meshes[index as usize];
    let middle = shared.bounds.center();
    let mut mesh = Mesh::clone(shared);
    mesh.positions.iter_mut().for_each(|position| *position -= middle);
    *shared = SharedMesh::new(Shared::new(mesh)).expect("it has the vertices that it had");
    *animated.centres.entry(index).or_default() += middle.as_dvec3();
}

/// The box around all that is drawn, and the origin that it is measured from.
pub fn bounds_and_origin(animated: &AnimatedScene) -> (Bounds, DVec3) {
    let rough = bounds::of(animated, DVec3::ZERO);
    let middle = rough.center().as_dvec3();
    let is_far = reach(middle) > NEAR || is_lost_at(reach(middle), f64::from(rough.radius()) / 2.0);
    if animated.precision == Precision::Double && is_far {
        (bounds::of(animated, middle), middle)
    } else {
        (rough, DVec3::ZERO)
    }
}

/// As [`Summary::camera_travel`](crate::scene::source::Summary::camera_travel).
pub fn camera_travel(animated: &AnimatedScene, origin: DVec3, fps: f64) -> f32 {
    const FRAMES: usize = 32;
    let (Some((asset, camera)), Some([start, end]), Precision::Double) =
        (animated.camera, span_of(&animated.assets), animated.precision)
    else {
        return 0.0;
    };
    let asset = &animated.assets[asset];
    let at = |seconds| asset.graph.camera(camera, &asset.transforms_at(seconds, Precision::Double), origin).position;
    let mut travels: [f32; FRAMES] = std::array::from_fn(|frame| {
        let seconds = start + (end - start) * frame as f64 / FRAMES as f64;
        Vec3::distance(at(seconds), at(seconds + 1.0 / fps))
    });
    travels.sort_by(f32::total_cmp);
    travels[FRAMES * 7 / 8]
}
