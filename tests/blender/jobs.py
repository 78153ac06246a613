"""Scenes for what lies between a command and the picture: settings, records, faults and scripts."""

import bpy
from kit import Nodes, assign, beside, camera, image, light, material, mesh, plain

AWKWARD = 'it\'s "é" $(exit 9) {x}\n\\ 球'


def shot():
    """Three frames of a cube that slides over a textured floor."""
    scene = assign(bpy.context.scene, frame_end=3)
    assign(scene.render, resolution_x=32, resolution_y=24, filepath="//out/f_##")
    assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    scene.cycles.samples = 4
    tiles, nodes = material("Tiles")
    floor = image("tiles.png", 4, 4, lambda x, y: (0.9, 0.2, 0.1) if (x + y) % 2 else (0.9, 0.9, 0.9))
    nodes.surface(nodes("BsdfDiffuse", nodes("TexImage", image=floor)))
    mesh("plane", tiles, size=8)
    cube = mesh("cube", plain((0.2, 0.4, 0.8), name="Paint"), (-1, 0, 0.5), size=1)
    cube.keyframe_insert("location", frame=1)
    cube.location.x = 1
    cube.keyframe_insert("location", frame=3)
    light("POINT", energy=400)
    camera()
    return cube


def cropped():
    """With settings that suit its own camera, and no other."""
    shot()
    render = assign(bpy.context.scene.render, use_motion_blur=True, use_border=True, border_max_x=0.5)
    assign(render, film_transparent=True).image_settings.color_mode = "RGBA"


def nothing():
    camera()


def lit():
    shot()
    bpy.context.scene.cycles.samples = 128


def growing():
    """Six frames of a row of cubes that gains one in each, beside a dense ball that stands still."""
    row = shot().modifiers.new("Row", "ARRAY")
    for frame in (1, 6):
        assign(row, count=frame).keyframe_insert("count", frame=frame)
    mesh("ico_sphere", plain((0.8, 0.8, 0.2)), (0, 2, 1), subdivisions=6)
    bpy.context.scene.frame_end = 6


def linked():
    """The cube's mesh is in `props.blend`. `plain.blend` is the same shot, uncompressed."""
    cube = shot()
    bpy.data.libraries.write(beside("props.blend"), {cube.data})
    with bpy.data.libraries.load(beside("props.blend"), link=True) as (offered, taken):
        taken.meshes = offered.meshes
    cube.data = taken.meshes[0]
    bpy.ops.wm.save_as_mainfile(filepath=beside("plain.blend"), compress=False, copy=True)


def run_on_frames(*lines):
    """A script that Blender runs at each change of frame, if it is allowed to run any."""
    body = "".join(f"    {line}\n" for line in lines)
    script = assign(bpy.data.texts.new("hook.py"), use_module=True)
    script.write(
        f"import bpy, os, signal\nopen({beside('ran')!r}, 'a').write('.')\ndef hook(scene, *_):\n{body}"
        "bpy.app.handlers.frame_change_pre.append(hook)\n"
    )


def mishaps():
    """Blender does at frame 2 what the file `mishap` says. With `once` there too, it removes the file first."""
    shot()
    mishap, once = beside("mishap"), beside("once")
    run_on_frames(
        f"if scene.frame_current != 2 or not os.path.exists({mishap!r}): return",
        f"code = open({mishap!r}).read()",
        f"if os.path.exists({once!r}): os.remove({mishap!r})",
        f"open({beside('pid')!r}, 'w').write(str(os.getpid()))",
        "exec(code)",
    )


def sluggish():
    """Twelve frames. If scripts run, each takes half a second, and adds its process and number to `evaluated`.

    Frame 10 crashes Blender if there is a file `once`, which it removes.
    """
    cube, once = shot(), beside("once")
    cube.keyframe_insert("rotation_euler", frame=1)
    assign(cube, rotation_euler=(0, 0, 1)).keyframe_insert("rotation_euler", frame=12)
    bpy.context.scene.frame_end = 12
    run_on_frames(
        "__import__('time').sleep(0.5)",
        f"open({beside('evaluated')!r}, 'a').write(f'{{os.getpid()}} {{scene.frame_current}}\\n')",
        f"if scene.frame_current == 10 and os.path.exists({once!r}): os.remove({once!r}); os._exit(3)",
    )


def unrepeatable():
    """The cube is somewhere else in each process that evaluates it."""
    cube = shot()
    cube.driver_add("delta_location", 1).driver.expression = "__import__('os').getpid() % 1000 / 1000"
    bpy.context.scene.frame_end = 1


def settings():
    shot()
    scene = assign(bpy.context.scene, frame_start=2, frame_end=6, frame_step=2)
    assign(scene.render, fps=24, fps_base=1.001, resolution_x=80, resolution_y=60, resolution_percentage=50)
    assign(scene.render, use_border=True, border_min_x=0.25, border_max_x=1, border_min_y=0, border_max_y=0.5)
    assign(scene.render, film_transparent=True, filepath="//{scene_name}\\take.")
    assign(
        scene.cycles,
        use_sample_subset=True,
        samples=6,
        max_bounces=0,
        seed=5,
        use_adaptive_sampling=True,
        adaptive_threshold=0.25,
    )
    assign(bpy.context.view_layer, use_pass_z=True, use_pass_cryptomatte_object=True).lightgroups.add(name="key")
    bpy.data.objects["Light"].lightgroup = "key"
    scene.cycles.keyframe_insert("film_exposure")
    assign(scene.view_layers.new("Quick"), samples=2)
    scene.camera = bpy.data.objects["Camera"]
    other = assign(scene.copy(), name="Night", use_fake_user=True, frame_start=9, frame_end=9)
    assign(other.render, resolution_x=20, resolution_y=10, resolution_percentage=100, use_border=False)


def late_arrival():
    """From frame 3, geometry nodes give the cube a material that nothing foretells, with a texture and Huang's hair."""
    late, nodes = material("Late")
    late_image = image("late.png", 1, 1, lambda x, y: (1, 0, 0))
    hair = nodes("BsdfHairPrincipled", model="HUANG")
    nodes.surface(nodes("AddShader", nodes("Emission", nodes("TexImage", image=late_image)), hair))
    cube = shot()
    tree = bpy.data.node_groups.new("Switch", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    nodes = Nodes(tree)
    own = nodes("NodeGroupInput")
    is_late = nodes("Math", nodes("GeometryNodeInputSceneTime", out="Frame"), 2.5, operation="GREATER_THAN")
    changed = nodes("GeometryNodeSetMaterial", own, Material=late)
    nodes.node("NodeGroupOutput", nodes("GeometryNodeSwitch", is_late, own, changed))
    cube.modifiers.new("Switch", "NODES").node_group = tree


def awkward_names():
    cube = shot()
    scene = assign(bpy.context.scene, name=AWKWARD, frame_end=1)
    for named in (cube.data, cube.active_material, scene.camera, bpy.context.view_layer):
        named.name = AWKWARD
    cube.name = f"cube {AWKWARD}"
    bpy.context.view_layer.use_pass_cryptomatte_object = True
    camera((0, 6, 3), name="Behind")
