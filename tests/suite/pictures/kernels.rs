//! Builds and runs the C++ programs in tests/kernels, which test the kernels' own source.

use std::process::Command;

/// One test for each program.
macro_rules! programs {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            build_and_run(stringify!($name));
        })*

        #[test]
        fn every_program_is_listed() {
            let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels")).unwrap();
            for name in folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
                assert!(name.ends_with(".h") || [$(concat!(stringify!($name), ".cpp")),*].contains(&&*name), "{name}");
            }
        }
    };
}

programs![
    bsdf_statistics,
    bsdf_values,
    bsdf_variants,
    hair_and_phase,
    lamps,
    lights,
    lobe_statistics,
    lobe_values,
    normals,
    rounds,
    sampling,
    textures
];

fn build_and_run(name: &str) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join(name);
    // The compiler and the options that build/main.rs uses for the CPU device.
    let mut words = env!("KERNEL_COMPILER").split('\t');
    let mut compiler = Command::new(words.next().unwrap());
    compiler.args(words).arg(format!("tests/kernels/{name}.cpp")).arg("-o").arg(&program);
    // The bits are the same without it, only slower.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        compiler.arg("-mfma");
    }
    succeed(&mut compiler);
    succeed(&mut Command::new(program));
}

fn succeed(command: &mut Command) {
    let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    print!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} ended with {}", output.status);
}
