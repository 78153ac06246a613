//! The kernels' source, carried in the binary, and the programs that NVRTC makes of it.
//!
//! Each stage is a program of its own. A special one is compiled for one set of features. A general one asks the frame
//! what it uses, so it serves a whole family of scenes, more slowly and with the same bits.

use serde::{Deserialize, Serialize};

use super::layout::*;
use super::stage::Stage;

/// Each file's name, as `#include` spells it, and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// What only Blender's files and USD have. Every bit from the first pattern node's on is among them.
const OF_GRAPHS: Features = FEATURE_GRAPHS
    | FEATURE_ROUND_PRIMITIVES
    | FEATURE_LAMPS
    | FEATURE_WORLD_GRAPH
    | FEATURE_LIGHT_LINKING
    | FEATURE_SHADOW_LINKING
    | !(FEATURE_NOISE - 1);

/// What only the layered material and the lights of a manifest or of glTF have.
const OF_LAYERS: Features = (MATERIAL_FEATURES & !FEATURE_GRAPHS)
    | FEATURE_MIXED_MATERIALS
    | FEATURE_NESTING
    | FEATURE_CUTOUTS
    | FEATURE_COUNTED_CUTOUTS
    | FEATURE_TANGENTS
    | FEATURE_VERTEX_EXTRAS
    | FEATURE_PUNCTUAL_LIGHTS
    | FEATURE_SIZED_LIGHTS
    | FEATURE_SKY_MAP;

/// What most scenes lack, and what makes every path's state larger.
const BULKY: Features = FEATURE_OBJECT_MOTION
    | FEATURE_DEFORMATION
    | FEATURE_LIGHT_LINKING
    | FEATURE_SHADOW_LINKING
    | FEATURE_VOLUMES
    | FEATURE_VARYING_VOLUMES
    | FEATURE_GRIDS
    | FEATURE_CAMERA_IN_VOLUME
    | FEATURE_SHADOW_CATCHERS
    | FEATURE_LOBE_PASSES
    | FEATURE_SUBSURFACE;

/// What a family's general kernels may meet, and what they are sure to.
type Family = (Features, Features);

/// The narrowest come first. All but the last two have only a kernel for shading, whose speed matters most.
const FAMILIES: [Family; 5] = [
    (!(OF_GRAPHS | BULKY | FEATURE_NESTING | FEATURE_VISIBILITY | FEATURE_RAY_KINDS | FEATURE_SHOWN_LIGHTS), 0),
    (!(OF_LAYERS | BULKY), FEATURE_GRAPHS),
    (!OF_LAYERS, FEATURE_GRAPHS),
    (!OF_GRAPHS, 0),
    (Features::MAX, FEATURE_GRAPHS),
];

fn families_of(stage: Stage) -> impl Iterator<Item = Family> {
    FAMILIES.into_iter().skip(if stage == Stage::Shade { 0 } else { FAMILIES.len() - 2 })
}

/// What the speed of tracing depends on, where there are no cutouts. Scenes that agree in these share its kernels.
const OF_TRACING: Features = FEATURE_GRAPHS
    | FEATURE_INSTANCES
    | FEATURE_CUTOUTS
    | FEATURE_OBJECT_MOTION
    | FEATURE_TRANSPARENT_SURFACES
    | FEATURE_COUNTED_CUTOUTS
    | FEATURE_NESTING
    | FEATURE_DEFORMATION
    | FEATURE_ROUND_PRIMITIVES
    | FEATURE_VISIBILITY
    | FEATURE_SHADOW_LINKING
    | FEATURE_SHADOW_CATCHERS
    | FEATURE_VOLUMES
    | FEATURE_ABSORPTION;
const OF_SHADOWS: Features = OF_TRACING | FEATURE_WORLD_GRAPH | FEATURE_LIGHT_PASSES | FEATURE_LOBE_PASSES;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Program {
    /// Of its one kernel, and of its file in kernels/stages.
    pub name: String,
    /// The features that it has code for, and those of them that it takes for granted.
    compiled: Features,
    certain: Features,
}

impl Program {
    /// It is the same for every scene.
    pub fn for_any_scene(name: &str) -> Self {
        Self { name: name.into(), compiled: Features::MAX, certain: 0 }
    }

    pub fn special(stage: Stage, features: Features) -> Self {
        let fixed = match stage {
            Stage::Trace if features & FEATURE_CUTOUTS == 0 => OF_TRACING,
            Stage::Shadow if features & FEATURE_CUTOUTS == 0 => OF_SHADOWS,
            _ if stage.is_light() => 0,
            _ => Features::MAX,
        };
        Self { name: stage.kernel_name().into(), compiled: features | !fixed, certain: features & fixed }
    }

    /// Those that serve the scene, the fastest first.
    pub fn general(stage: Stage, features: Features) -> impl Iterator<Item = Self> {
        let serves = move |&(compiled, certain): &Family| features & !compiled == 0 && certain & !features == 0;
        families_of(stage).filter(serves).map(move |family| Self::of_family(stage, family))
    }

    /// What lets a node start on any scene: every general kernel, and the commonest of those that trace. The slowest to
    /// compile come first, and some are listed twice.
    pub fn for_any_job() -> impl Iterator<Item = Self> {
        let of_stage = |stage: Stage| {
            families_of(stage).filter(move |it| stage.may_serve(it.0)).map(move |it| Self::of_family(stage, it))
        };
        let common = [FEATURE_GRAPHS, FEATURE_INSTANCES, FEATURE_TRANSPARENT_SURFACES].into_iter();
        let scenes = common.fold(vec![0], |sets, bit| sets.into_iter().flat_map(|set| [set, set | bit]).collect());
        let tracing =
            scenes.into_iter().flat_map(|it| [Stage::Trace, Stage::Shadow].map(|stage| Self::special(stage, it)));
        Stage::ALL.into_iter().flat_map(of_stage).chain(tracing)
    }

    fn of_family(stage: Stage, (compiled, certain): Family) -> Self {
        let name = stage.kernel_name();
        if stage.is_light() { Self::for_any_scene(name) } else { Self { name: name.into(), compiled, certain } }
    }

    pub fn file(&self) -> String {
        format!("stages/{}.cu", self.name)
    }

    /// NVRTC's options, less the architecture.
    pub fn options(&self) -> Vec<String> {
        let strict = ["--std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];
        let language = ["--device-as-default-execution-space", "--device-int128"];
        let halves = |name, bits: Features| {
            [("LOW", bits), ("HIGH", bits >> 64)]
                .map(|(half, it)| format!("-D{name}_FEATURES_{half}={:#x}ull", it as u64))
        };
        let is_large = self.certain & FEATURE_GRAPHS != 0 || self.compiled != self.certain;
        let size = is_large.then_some("-DKERNEL_IS_LARGE");
        let features = [halves("COMPILED", self.compiled), halves("CERTAIN", self.certain)].concat();
        strict.into_iter().chain(language).chain(size).map(String::from).chain(features).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_has_code_for_all_that_its_scene_uses_and_assumes_no_more() {
        let scenes = FEATURES.iter().flat_map(|&(_, bit)| [bit, bit | FEATURE_GRAPHS]).chain([0, Features::MAX]);
        for (features, stage) in scenes.flat_map(|it| Stage::needed_by(it).map(move |stage| (it, stage))) {
            let general: Vec<_> = Program::general(stage, features).collect();
            assert!(!general.is_empty() || (features & OF_GRAPHS != 0 && features & FEATURE_GRAPHS == 0));
            assert!(general.iter().all(|program| Program::for_any_job().any(|made| made == *program)));
            for Program { compiled, certain, .. } in general.into_iter().chain([Program::special(stage, features)]) {
                assert_eq!((features & !compiled, certain & !features), (0, 0), "{stage:?} for {features:#x}");
            }
        }
    }
}
