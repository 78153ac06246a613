//! Work that must not grow with what lies beside it, counted in files opened and folders listed.

use crate::support::{Running, Studio, build_library};

/// The lines of tests/stand_in/reads.cpp for a command that succeeds.
fn reads(studio: &Studio, arguments: &str) -> Vec<String> {
    build_library(&studio.path("../reads.so"), ["tests/stand_in/reads.cpp"]);
    // The loader splits its list at spaces, which the studio's path has.
    let run = Running::start(studio.command(arguments).env("LD_PRELOAD", "../reads.so")).finish().succeeds();
    run.stderr.lines().map(String::from).collect()
}

fn count(reads: &[String], call: &str, ending: &str) -> usize {
    reads.iter().filter(|line| line.starts_with(call) && line.ends_with(ending)).count()
}

#[test]
fn a_folder_is_listed_once_however_many_textures_are_in_the_wrong_case() {
    let studio = Studio::new();
    let (mut obj, mut mtl) = ("mtllib A.MTL\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n".to_owned(), String::new());
    for number in 0..40 {
        studio.write(format!("maps/wood{number}.png"), studio.read("floor.png"));
        mtl += &format!("newmtl wood{number}\nmap_Kd MAPS\\Wood{number}.PNG\n");
        obj += &format!("usemtl WOOD{number}\nf 1/1 2/1 3/1\n");
    }
    studio.write("a.obj", obj);
    studio.write("a.mtl", mtl);
    let reads = reads(&studio, "check a.obj");
    assert_eq!(count(&reads, "opened", ".png"), 40);
    assert_eq!([count(&reads, "listed", "/maps"), count(&reads, "listed", "/work")], [1, 1]);
}

#[test]
fn adding_a_job_reads_no_scene_of_those_that_wait() {
    let studio = Studio::new();
    for shot in 0..5 {
        studio.job(&format!("shot{shot}.yaml"), "frames: all");
        studio.run(&format!("queue add spool shot{shot}.yaml")).succeeds();
    }
    studio.write("new.gltf", studio.read("scene.gltf"));
    studio.job("shot5.yaml", "scene: new.gltf\nframes: all");
    let reads = reads(&studio, "queue add spool shot5.yaml");
    assert_eq!([count(&reads, "opened", "/shot4.yaml"), count(&reads, "opened", "/scene.gltf")], [1, 0]);

    // Here only the scene can tell, and it has 48 frames.
    studio.job("more.yaml", "output: output/shot3.####.exr");
    studio.run("queue add spool more.yaml --frames 48").exits(2).says("shot3.0048.exr too, as job 4");
    studio.run("queue add spool more.yaml --frames 49").succeeds();
}
