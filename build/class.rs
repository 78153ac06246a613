//! Hashes all the code and data that can change a bit of a sample: kernels, importers, packer, tables and libraries.

use std::path::Path;
use std::{env, fs, io};

use crate::files::files_under;

/// The modules that only move samples about. Any other counts, so a new one errs on the safe side.
const NEUTRAL: [&str; 11] =
    ["bench", "checkpoint", "cli", "device", "external", "farm", "node", "output", "pinned", "storage", "worker"];
/// It is in a neutral module, but it decides which samples a pixel gets.
const STOPPING_RULE: &str = "adaptive.rs";

pub fn sample_class() -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    let mut add = |bytes: &[u8]| _ = hasher.update(blake3::hash(bytes).as_bytes());
    let is_test = |name: &str| name.split('/').any(|part| part == "tests" || part == "tests.rs");
    let is_neutral = |name: &str| NEUTRAL.contains(&name.split('/').next().unwrap_or_default());
    let counts = |name: &String| name.ends_with(STOPPING_RULE) || !(is_neutral(name) || is_test(name));
    for folder in ["build", "kernels", "src"].map(Path::new) {
        for name in files_under(folder)?.into_iter().filter(counts) {
            println!("cargo::rerun-if-changed={}", folder.join(&name).display());
            add(&fs::read(folder.join(name))?);
        }
    }
    println!("cargo::rerun-if-changed=Cargo.lock");
    // The package's own entry has its version, which changes no sample.
    let lock = fs::read_to_string("Cargo.lock")?;
    lock.split("[[package]]").filter(|entry| entry.contains("checksum")).for_each(|entry| add(entry.as_bytes()));
    let processor = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo sets it");
    Ok(format!("{processor}-{:.12}", hasher.finalize().to_hex().as_str()))
}
