//! Embeds the kernels' source for NVRTC, derives the shared structs from it, and compiles it for the CPU.

mod layout;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let names = files_under(Path::new("kernels"))?;

    let mut sources = String::new();
    let mut layouts = String::new();
    for name in &names {
        if name.ends_with(".h") || name.ends_with(".cu") {
            sources +=
                &format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/kernels/\", {name:?}))),\n");
        }
        if name.starts_with("layout/") {
            layouts += &layout::to_rust(name, &fs::read_to_string(Path::new("kernels").join(name))?);
        }
    }
    fs::write(out.join("sources.rs"), format!("&[{sources}]"))?;
    fs::write(out.join("layout.rs"), layout::list_of_features(&layouts) + &layouts)?;

    // For the tests that compile the kernels themselves.
    let tool = compiler().get_compiler();
    let options = tool.args().join("\t".as_ref());
    println!("cargo::rustc-env=KERNEL_COMPILER={}\t{}", tool.path().display(), options.display());

    compile_for_cpu("portable", &[]);
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
        let avx2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"];
        compile_for_cpu("avx2", &avx2);
        // For its extra registers and masks. Its widest vectors slow some processors down.
        let avx512 = ["-mavx512vl", "-mavx512dq", "-mavx512bw", "-mprefer-vector-width=256"];
        compile_for_cpu("avx512", &[&avx2[..], &avx512].concat());
    }
    Ok(())
}

fn compile_for_cpu(name: &str, flags: &[&str]) {
    let entry = format!("tilefarm_{name}_##name");
    compiler().flags(flags).file("kernels/cpu.cpp").define("ENTRY(name)", &*entry).compile(&format!("kernels_{name}"));
}

/// Optimised in every profile, since tests render, and never allowed to fuse a multiply with an add.
fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(2).debug(false).include("kernels");
    build.flags(["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-exceptions", "-fno-rtti"]);
    // Buffers are read through whichever struct suits the reader.
    build.flags(["-fno-strict-aliasing", "-Wno-unknown-pragmas"]);
    // Packing three floats into vectors and out again is slower than leaving them apart.
    build.flag("-fno-tree-vectorize");
    build
}

/// Sorted, and relative to `folder`.
fn files_under(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            names.extend(files_under(&entry.path())?.into_iter().map(|inner| format!("{name}/{inner}")));
        } else {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}
