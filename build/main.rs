//! Embeds the kernels' source for NVRTC, derives the shared structs from it, and compiles it for the CPU. It also embeds
//! the exporters.

mod class;
mod files;
mod layout;

use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use files::files_under;

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let names = files_under(Path::new("kernels"))?;

    println!("cargo::rustc-env=SAMPLE_CLASS={}", class::sample_class()?);

    let mut layouts = String::new();
    for name in names.iter().filter(|name| name.starts_with("layout/")) {
        layouts += &layout::to_rust(name, &fs::read_to_string(Path::new("kernels").join(name))?);
    }
    fs::write(out.join("layout.rs"), layout::list_of_features(&layouts) + &layouts)?;
    let is_for_nvrtc = |name: &str| name.ends_with(".h") || name.ends_with(".cu");
    fs::write(out.join("sources.rs"), embedded("kernels", "include_str", is_for_nvrtc)?)?;
    fs::write(out.join("exporters.rs"), embedded("exporters", "include_str", |name| name.ends_with(".py"))?)?;
    fs::write(out.join("pinned_exports.rs"), embedded("src/pinned/exports", "include_bytes", |_| true)?)?;

    // For the tests that compile the kernels themselves.
    let tool = compiler().get_compiler();
    let options = tool.args().join("\t".as_ref());
    println!("cargo::rustc-env=KERNEL_COMPILER={}\t{}", tool.path().display(), options.display());

    // The linter links nothing, and the kernels take minutes.
    if cfg!(clippy) {
        return Ok(());
    }
    let kernels = hash_of(&names)?;
    let mut variants = vec![("portable", Vec::new())];
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
        let avx2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"];
        // For its extra registers and masks. Its widest vectors slow some processors down.
        let avx512 = ["-mavx512vl", "-mavx512dq", "-mavx512bw", "-mprefer-vector-width=256"];
        variants.extend([("avx2", avx2.into()), ("avx512", [&avx2[..], &avx512].concat())]);
    }
    thread::scope(|scope| {
        let builds = variants.iter().map(|(name, flags)| scope.spawn(|| compile_for_cpu(name, flags, kernels, &out)));
        builds.collect::<Vec<_>>().into_iter().try_for_each(|build| build.join().expect("the compiler has said why"))
    })
}

/// A Rust list that pairs the name of each wanted file under `folder` with what the macro `include` makes of it.
fn embedded(folder: &str, include: &str, is_wanted: fn(&str) -> bool) -> io::Result<String> {
    println!("cargo::rerun-if-changed={folder}");
    let names = files_under(Path::new(folder))?.into_iter().filter(|name| is_wanted(name));
    let entry =
        |name| format!("({name:?}, {include}!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{folder}/\", {name:?}))),\n");
    Ok(format!("&[{}]", names.map(entry).collect::<String>()))
}

fn hash_of(kernel_files: &[String]) -> io::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    for name in kernel_files {
        hasher.update(&fs::read(Path::new("kernels").join(name))?);
    }
    Ok(hasher.finalize())
}

/// This script also runs again for the class when Rust files change, and then keeps the library that it has.
fn compile_for_cpu(name: &str, flags: &[&str], kernels: blake3::Hash, out: &Path) -> io::Result<()> {
    let (library, mut build) = (format!("kernels_{name}"), compiler());
    build.flags(flags).file("kernels/cpu.cpp").define("ENTRY(name)", &*format!("tilefarm_{name}_##name"));
    let (stamp, inputs) =
        (out.join(format!("{library}.inputs")), format!("{kernels} {:?}", build.get_compiler().to_command()));
    if fs::read_to_string(&stamp).is_ok_and(|built_from| built_from == inputs) {
        println!(
            "cargo::rustc-link-search=native={}\ncargo::rustc-link-lib=static={library}",
            out.join(name).display()
        );
        return Ok(());
    }
    fs::write(&stamp, "")?;
    // The object files of the variants have one name.
    let objects = out.join(name);
    fs::create_dir_all(&objects)?;
    build.out_dir(&objects).compile(&library);
    fs::write(stamp, inputs)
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
