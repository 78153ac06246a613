//! How fast the files' nodes turn. It is read from their curves, since samples could miss whole turns.

use std::f64::consts::TAU;

use super::evaluate::AnimatedScene;
use crate::scene::graph::animation::Target;
use crate::scene::source::Spin;

/// In an exposure of so many seconds.
pub fn of(animated: &AnimatedScene, exposure: f64) -> Spin {
    let turntable = animated.turntable.map_or(0.0, |turntable| TAU * exposure / turntable.seconds_per_turn);
    let movers = animated.rest.instances.iter().filter(|it| !it.is_static()).count() + animated.rest.light_ids.len();
    let mut spin = Spin { movers, ..Spin::default() };
    for (index, graph) in animated.assets.iter().map(|asset| &asset.graph).enumerate() {
        let mut own = vec![0.0; graph.state.nodes.len()];
        for track in &graph.tracks {
            if let Target::Rotation(node) = track.target {
                own[node] = track.curve.most_turned(exposure);
            }
        }
        // The turns along a limb seldom share an axis and a moment, so they add as squares.
        let turns = graph.inherited(0.0, |node, above| libm::hypot(own[node], above));
        let of_skins: Vec<f64> =
            graph.skins.iter().map(|skin| skin.iter().map(|&(joint, _)| turns[joint]).fold(0.0, f64::max)).collect();
        for (part, deforms) in graph.parts.iter().zip(graph.deforming_parts()) {
            let of_joints = part.skin.map(|skin| of_skins[skin as usize]);
            spin.radians = spin.radians.max(turntable + of_joints.unwrap_or(turns[part.node]));
            spin.joint_radians = spin.joint_radians.max(of_joints.filter(|_| deforms).unwrap_or(0.0));
        }
        let camera = animated.camera_in(index).map(|camera| graph.cameras[camera].node);
        let others = graph.light_nodes.iter().map(|&(node, _)| node).chain(camera);
        spin.radians = others.map(|node| turns[node]).fold(spin.radians, f64::max);
    }
    spin
}
