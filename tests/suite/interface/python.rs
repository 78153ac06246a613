//! The Python package, by its own tests in `tests/python`.

use crate::support::{BINARY, Running, Studio};

#[test]
#[ignore = "needs Python with pytest, numpy, OpenEXR and pycocotools"]
fn the_python_package_renders_dicts_and_reads_their_frames() {
    let studio = Studio::new();
    let mut command = studio.tool("python3");
    command.args(["-B", "-m", "pytest", "--quiet", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python")]);
    command.arg("--basetemp").arg(studio.path("pytest")).env("TILEFARM_BINARY", BINARY);
    Running::start(&mut command).finish().succeeds();
}
