"""Submit, and what can be done with a job afterwards."""

import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from desk import (
    AWKWARD,
    BLUE,
    ENDLESS,
    GREEN,
    PACKAGE,
    RED,
    ROOT,
    bpy,
    gated_tilefarm,
    glow,
    job_when,
    kit,
    main,
    middle_of,
    ops,
    preferences,
    press,
    program,
    refusal_of,
    save_as,
    send_to,
    settle,
    shown,
    tickets,
    tilefarm,
    use_spool,
    wait_until,
)


def frames_arrive_as_the_shot_was_when_it_was_submitted(folder):
    spool, gate = use_spool(folder), folder / "gate"
    gated_tilefarm(gate)
    bpy.context.scene.tilefarm.priority = -3
    bpy.context.scene.cycles.use_denoising = True
    glow(GREEN)
    press(ops.submit)
    assert bpy.data.filepath == str(folder / "shot.blend")
    glow(BLUE)
    bpy.ops.wm.save_mainfile()
    gate.touch()
    job = job_when("WAITING").name
    assert [ticket["priority"] for ticket in tickets(spool)] == [-3]
    assert "still writes these frames" in refusal_of(ops.submit)
    assert "Cancel the job first" in refusal_of(ops.remove_job, job=job)

    press(ops.run_spool, job=job)
    assert job_when("DONE").done == 2
    frames = [folder / f"frames/shot_000{frame}.png" for frame in (1, 2)]
    assert [middle_of(frame) for frame in frames] == [GREEN, GREEN]

    opened = program("xdg-open")
    press(ops.open_report, job=job)
    ((page,),) = opened()
    assert "<html" in Path(page).read_text()
    press(ops.remove_job, job=job)
    assert not shown().jobs and not list(folder.glob("tilefarm/*")) and all(map(Path.exists, frames))


def odd_names_and_relative_paths_survive_the_copy(folder):
    home = folder / f"{AWKWARD} {{x}} #2 %d"
    save_as(home / "assets/library.blend")
    material, nodes = kit.material("Linked")
    nodes.emit(nodes("TexImage", image=kit.image("green.png", 1, 1, lambda x, y: GREEN)))
    material.use_fake_user = True
    bpy.ops.file.make_paths_relative()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
    save_as(home / f"shots/{AWKWARD}.blend")
    with bpy.data.libraries.load(str(home / "assets/library.blend"), link=True, relative=True) as (_, linked):
        linked.materials = ["Linked"]
    assert bpy.data.libraries[0].filepath == "//../assets/library.blend"

    # The file's first scene, and this one's first view layer, show the red card.
    scene = bpy.context.window.scene = kit.assign(bpy.context.scene.copy(), name="[x]: 1", frame_end=1)
    scene.use_fake_user = True
    veil = kit.mesh("plane", bpy.data.materials["Glow"], (0, 0, 0.2))
    kit.mesh("plane", linked.materials[0], (0, 0, 0.1))
    scene.collection.objects.unlink(veil)
    scene.collection.children.link(veils := bpy.data.collections.new("Veils"))
    veils.objects.link(veil)
    layer = bpy.context.window.view_layer = scene.view_layers.new("007")
    layer.layer_collection.children["Veils"].exclude = True
    scene.render.filepath = "//../out/{blend_name}.{scene_name}.##"

    press(ops.submit)
    job_when("DONE")
    assert middle_of(home / f"out/{AWKWARD}.[x]: 1.01.png") == GREEN


def baked_simulations_are_found(folder):
    """Blender remaps the paths of neither of these when it saves a copy."""
    card = bpy.data.objects["Card"]
    kit.assign(card.modifiers.new("Cloth", "CLOTH").point_cache, frame_end=2, use_disk_cache=True)
    bpy.ops.ptcache.bake_all()
    bpy.ops.node.new_geometry_nodes_modifier()
    modifier = kit.assign(card.modifiers[-1], bake_directory="//bakes", bake_target="DISK")
    tree = modifier.node_group
    start, end = (tree.nodes.new(f"GeometryNodeSimulation{side}") for side in ("Input", "Output"))
    start.pair_with_output(end)
    for source, sink in pairwise([tree.nodes["Group Input"], start, end, tree.nodes["Group Output"]]):
        tree.links.new(source.outputs["Geometry"], sink.inputs["Geometry"])
    bpy.ops.object.simulation_nodes_cache_bake()

    send_to("OPENJD")
    press(ops.submit)
    export = Path(job_when("BUNDLED").name) / "shot.tfscene"
    read = {Path(file["path"]).name for file in json.loads((export / "export.json").read_text())["files"]}
    for pattern in ("blendcache_shot/*", "bakes/*/meta/*"):
        baked = {file.name for file in folder.glob(pattern)}
        assert baked and baked <= read, (pattern, baked, read)
    assert modifier.bake_directory == "//bakes"


def a_job_can_be_cancelled_and_resumed_at_any_stage(folder):
    spool, gate = use_spool(folder), folder / "gate"
    gated_tilefarm(gate)
    bpy.context.scene.cycles.samples = ENDLESS
    press(ops.submit)
    job = job_when("EXPORTING").name
    press(ops.cancel_job, job=job)
    assert shown().jobs[0].state == "CANCELLED" and not tickets(spool)

    gate.touch()
    press(ops.resume_job, job=job)
    job_when("WAITING")
    press(ops.run_spool, job=job)
    job_when("RUNNING")
    press(ops.cancel_job, job=job)
    job_when("CANCELLED")
    assert [ticket["state"] for ticket in tickets(spool)] == ["cancelled"]
    press(ops.resume_job, job=job)
    job_when("WAITING")
    assert [ticket["state"] for ticket in tickets(spool)] == ["waiting"]

    spool.rename(folder / "unmounted")
    assert "Is it mounted?" in job_when("UNKNOWN").message


def an_old_job_is_not_resumed_over_a_later_ones_frames(folder):
    use_spool(folder)
    press(ops.submit)
    old = job_when("WAITING").name
    press(ops.cancel_job, job=old)
    job_when("CANCELLED")
    press(ops.submit)
    job_when("WAITING")
    press(ops.run_spool, job=shown().jobs[0].name)
    job_when("DONE")
    assert "would replace frames of the later job" in refusal_of(ops.resume_job, job=old)


def an_export_that_is_killed_is_shown_as_failed_and_can_be_resumed(folder):
    program("fatal", "os.kill(os.getppid(), 9)")
    preferences().tilefarm = shutil.which("fatal")
    press(ops.submit)
    job = job_when("FAILED")
    assert "interrupted" in job.message
    preferences().tilefarm = ""
    press(ops.resume_job, job=job.name)
    job_when("DONE")
    assert middle_of(folder / "frames/shot_0002.png") == RED


SUBMIT_AND_STAY = """
import bpy, sys, time
bpy.ops.preferences.addon_enable(module=sys.argv[1])
bpy.context.preferences.addons[sys.argv[1]].preferences.tilefarm = sys.argv[2]
bpy.ops.wm.open_mainfile(filepath=sys.argv[3])
bpy.ops.tilefarm.submit()
time.sleep(120)
"""


def a_job_that_is_still_exporting_outlives_blender(folder):
    calls = gated_tilefarm(folder / "gate")
    bpy.context.scene.render.filepath = "/tmp/"
    bpy.ops.wm.save_mainfile()
    command = [sys.executable, "-c", SUBMIT_AND_STAY, PACKAGE, preferences().tilefarm, bpy.data.filepath]
    with subprocess.Popen(command, start_new_session=True) as other:
        wait_until("it exports", lambda: other.poll() is not None or any(call[0] == "export" for call in calls()))
        os.killpg(other.pid, signal.SIGKILL)

    bpy.ops.wm.revert_mainfile()
    settle()
    assert [job.state for job in shown().jobs] == ["EXPORTING"]
    (folder / "gate").touch()
    job_when("DONE")
    assert middle_of(folder / "output/shot.0002.png") == RED


def slurm_gets_the_job_and_gives_it_back(folder):
    send_to("SLURM", partition="-night", time_limit="4h", chunk=1, gpus=2)
    program("sbatch", "sys.exit('invalid partition')")
    press(ops.submit)
    job = job_when("FAILED")
    assert "invalid partition" in job.message
    job = job.name

    submitted, cancelled = program("sbatch", "print(4711)"), program("scancel")
    program("squeue", "print('PENDING')")
    press(ops.resume_job, job=job)
    job_when("WAITING")
    assert {"--partition=-night", "--time=240", "--array=0-1", "--gres=gpu:2"} <= set(submitted()[0])
    program("squeue", "sys.exit('Unable to contact slurm controller')")
    assert "Unable to contact" in job_when("UNKNOWN").message
    program("squeue", "sys.exit('slurm_load_jobs error: Invalid job id specified')")
    press(ops.cancel_job, job=job)
    assert cancelled() == [["4711"]] and shown().jobs[0].state == "CANCELLED"

    tilefarm("render", Path(job) / "shot.yaml")
    job_when("DONE")


def a_bundle_names_the_export_and_the_real_frames(folder):
    send_to("OPENJD", chunk=1)
    press(ops.submit)
    job = Path(job_when("BUNDLED").name)
    references = (job / "shot.openjd/asset_references.yaml").read_text()
    assert f"- {job}/shot.tfscene\n" in references and f"- {folder}/frames\n" in references
    assert str(job / "shot.yaml") in (job / "shot.openjd/template.yaml").read_text()
    tilefarm("render", job / "shot.yaml", "--frames=1")
    assert job_when("RUNNING").done == 1


def the_order_and_the_movie_reach_the_manifest(folder):
    send_to("OPENJD", spread=True, movie=True)
    press(ops.submit)
    wait_until("the export has ended", lambda: press(ops.refresh) or shown().jobs[0].state != "EXPORTING")
    keys = json.loads((Path(shown().jobs[0].name) / "shot.yaml").read_text())
    assert keys["order"] == "spread"
    assert keys["output"] == [f"{folder}/frames/shot_####.png", f"{folder}/frames/shot.0001-0002.mp4"]


def stored_jobs_are_listed_in_a_project_that_has_moved(folder):
    jobs = shutil.copytree(ROOT / "tests/samples/v1-submissions", folder / "tilefarm")
    later = shutil.copytree(jobs / "versioned", jobs / "later") / "submission.json"
    later.write_text(later.read_text().replace('"version": 1', '"version": 2'))
    press(ops.refresh)
    listed = {Path(job.name).name: (job.title, job.state, job.done, job.flagged) for job in shown().jobs}
    assert listed == dict.fromkeys(["versioned", "unversioned"], ("atelier  1-6", "DONE", 6, 6)), listed


def paths_that_a_manifest_would_misread_are_refused_or_escaped(folder):
    bpy.context.scene.render.filepath = "//a\x85b\u2028c\x7f/"
    press(ops.submit)
    job_when("DONE")
    assert middle_of(folder / "a\x85b\u2028c\x7f/0002.png") == RED

    save_as(folder / "{job}/shot.blend")
    press(ops.submit)
    assert "stands for the job's name" in job_when("FAILED").message, shown().jobs[0].message


main(
    frames_arrive_as_the_shot_was_when_it_was_submitted,
    odd_names_and_relative_paths_survive_the_copy,
    baked_simulations_are_found,
    a_job_can_be_cancelled_and_resumed_at_any_stage,
    an_export_that_is_killed_is_shown_as_failed_and_can_be_resumed,
    a_job_that_is_still_exporting_outlives_blender,
    slurm_gets_the_job_and_gives_it_back,
    a_bundle_names_the_export_and_the_real_frames,
    the_order_and_the_movie_reach_the_manifest,
    an_old_job_is_not_resumed_over_a_later_ones_frames,
    stored_jobs_are_listed_in_a_project_that_has_moved,
    paths_that_a_manifest_would_misread_are_refused_or_escaped,
)
