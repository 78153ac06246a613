//! The kernels' source, carried in the binary, and how NVRTC must compile it.

use super::layout::{FEATURE_GRAPHS, Features};

/// Each file's name, as `#include` spells it, and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The file to compile. The others are its headers.
pub const MAIN: &str = "gpu.cu";

/// NVRTC's options, less the architecture, for a scene with these `FEATURE_` bits.
pub fn options(features: Features) -> Vec<String> {
    let strict = ["--std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];
    let language = ["--device-as-default-execution-space", "--device-int128"];
    let half = |name, bits: Features| format!("-DSCENE_FEATURES_{name}={:#x}ull", bits as u64);
    let graphs = (features & FEATURE_GRAPHS != 0).then_some("-DSCENE_HAS_GRAPHS");
    let features = [half("LOW", features), half("HIGH", features >> 64)];
    strict.into_iter().chain(language).chain(graphs).map(String::from).chain(features).collect()
}
