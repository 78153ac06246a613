"""Render This Frame."""

from pathlib import Path

from desk import (
    ENDLESS,
    RED,
    bpy,
    glow,
    kit,
    main,
    middle_of,
    ops,
    press,
    refusal_of,
    run_timer,
    settle,
    shown,
    wait_until,
)


def this_frame_arrives_as_radiance_and_spares_the_shot(folder):
    scene = bpy.context.scene
    scene.view_settings.view_transform = "AgX"
    glow((4, 0.5, 0.25))
    strength = bpy.data.materials["Glow"].node_tree.nodes["Emission"].inputs["Strength"]
    strength.driver_add("default_value").driver.expression = "frame"
    press(ops.render_frame)
    image = bpy.data.images["tilefarm Render"]
    assert image.use_view_as_render and middle_of(image) == (4, 0.5, 0.25)

    # The output's own colour space must not reach the picture.
    formats = kit.assign(scene.render.image_settings, file_format="OPEN_EXR", color_management="OVERRIDE")
    formats.linear_colorspace_settings.name = "ACEScg"
    scene.frame_set(3)
    press(ops.render_frame)
    assert list(bpy.data.images) == [image] and middle_of(image) == (12, 1.5, 0.75)
    assert [path.name for path in folder.iterdir()] == ["shot.blend"]


def a_frame_shows_its_progress_and_can_be_stopped(folder):
    bpy.context.scene.cycles.samples = ENDLESS
    ops.render_frame()
    wait_until("there is a preview", lambda: not run_timer() or bpy.data.images)
    assert middle_of(bpy.data.images["tilefarm Render"]) == RED
    assert shown().frame_fraction > 0 and "rendering" in refusal_of(ops.render_frame)
    ops.stop(task="frame")
    settle()
    assert not shown().error
    assert not list(Path(bpy.app.tempdir).glob("tilefarm*/"))


def a_frame_that_fails_says_why(folder):
    material, nodes = kit.material()
    nodes.emit(nodes("TexImage", image=kit.image("wood.png", 1, 1, lambda x, y: (1, 1, 1))))
    kit.mesh("cube", material)
    (folder / "wood.png").unlink()
    assert refusal_of(ops.render_frame).startswith(f"image `wood.png` needs {folder}/wood.png")


main(
    this_frame_arrives_as_radiance_and_spares_the_shot,
    a_frame_shows_its_progress_and_can_be_stopped,
    a_frame_that_fails_says_why,
)
