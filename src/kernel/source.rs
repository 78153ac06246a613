//! The kernels' source, carried in the binary, and how NVRTC must compile it.

/// Each file's name, as `#include` spells it, and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The file to compile. The others are its headers.
pub const MAIN: &str = "gpu.cu";

/// NVRTC's options, less the architecture, for a scene with these `FEATURE_` bits.
pub fn options(features: u32) -> Vec<String> {
    let strict = ["--std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];
    let mut options = strict.map(String::from).to_vec();
    options.extend(["--device-as-default-execution-space".to_owned(), format!("-DSCENE_FEATURES={features:#x}u")]);
    options
}
