"""What an export holds. Each test is run as `python export_contents.py TEST FOLDER`."""

import shutil
from pathlib import Path

import bpy
import numpy as np
from exporting import add, export, geometry_nodes, key, new_scene, node, run, save, says, shade, square

ODD_NAME = 'é "quoted" \\ \n$(touch x)'


def only_what_changes_is_stored_again(folder):
    scene = new_scene()
    still = square(ODD_NAME)
    subdivision = still.modifiers.new("subdivision", "SUBSURF")
    subdivision.levels, subdivision.render_levels = 1, 6
    still.hide_viewport = True
    key(square("moving"), "location", {1: (0, 0, 0), 3: (2, 0, 0)})
    key(square("growing").modifiers.new("array", "ARRAY"), "count", {1: 1, 3: 3})
    blinking = square("blinking")
    key(blinking, "hide_render", {1: False, 2: True, 3: False})
    key(blinking.modifiers.new("array", "ARRAY"), "count", {1: 1, 2: 4})
    key(shade(square("fading"), "ShaderNodeValue").outputs[0], "default_value", {1: 0, 3: 1})
    grouped, group = square("grouped"), bpy.data.node_groups.new("group", "ShaderNodeTree")
    group.interface.new_socket("Value", in_out="OUTPUT", socket_type="NodeSocketFloat")
    key(node(group, "NodeGroupOutput").inputs[0], "default_value", {1: 0, 3: 1})
    shade(grouped, "ShaderNodeGroup", node_tree=group)
    shade(square("projected"), "ShaderNodeTexCoord", object=bpy.data.objects["moving"])
    key(add("lamp", bpy.data.lights.new("lamp", "POINT")).data, "energy", {1: 0, 3: 1})
    scene.world = bpy.data.worlds.new("world")
    key(scene.world.mist_settings, "start", {1: 0, 3: 1})
    key(scene.cycles, "film_exposure", {1: 0, 3: 1})
    key(square("tinted"), "color", {1: (0, 0, 0, 0), 3: (1, 1, 1, 1)})
    morphing = square("morphing")
    lifted = [morphing.shape_key_add(), morphing.shape_key_add()][1]
    lifted.data[0].co.z = 1
    key(lifted, "value", {1: 0, 3: 1})
    add("text", bpy.data.curves.new("text", "FONT")).data.body = "A"
    add("ball", bpy.data.metaballs.new("ball")).data.elements.new()
    for frame, camera in ((1, scene.camera), (3, add("second", bpy.data.cameras.new("second")))):
        scene.timeline_markers.new("cut", frame=frame).camera = camera
    _, frames = export(save(folder / "shot.blend"), [1, 2, 3])

    assert frames[0].mesh(ODD_NAME)["triangles"]["count"] == 2 * 4**6
    sizes = sorted(pack.stat().st_size for pack in folder.glob("*/packs/*"))
    assert len(sizes) == 3 and sizes[1] < 80_000 and sizes[2] > 200_000, sizes
    assert [frame.mesh("growing")["triangles"]["count"] for frame in frames] == [2, 4, 6]
    assert [len(frame.rows("blinking")) for frame in frames] == [1, 0, 1]
    assert frames[2].mesh("blinking")["triangles"]["count"] == 8
    assert [frame["cameras"][frame["camera"]]["name"] for frame in frames] == ["camera", "camera", "second"]
    assert len(frames[0].rows("text")) == len(frames[0].rows("ball")) == 1
    for frame, share in zip(frames, (0, 0.5, 1), strict=True):
        fading, grouped, projected = (frame.named("materials", it)["tree"] for it in ("fading", "grouped", "projected"))
        assert frame["lights"][0]["data"]["energy"] == frame["world"]["data"]["mist_settings"]["start"] == share
        assert frame["settings"]["scene"]["cycles"]["film_exposure"] == share
        assert frame.named("objects", "tinted")["data"]["color"][0] == share
        assert frame.read(frame.mesh("morphing")["positions"])[0, 2] == share
        assert fading["nodes"][1]["outputs"][0]["value"] == share
        assert grouped["groups"][0]["nodes"][0]["inputs"][0]["value"] == share
        assert projected["nodes"][1]["properties"]["object"]["matrix_world"][3] == 2 * share
        assert frame.read(frame["instances"]["matrix"])[frame.rows("moving")[0], 3] == 2 * share
    prototypes = map(frames[0].prototype, (ODD_NAME, "fading", "moving", "growing", "morphing"))
    assert [(it["moves"], it["changes"]) for it in prototypes] == [(0, 0), (0, 0), (1, 0), (0, 1), (0, 1)]


def _scatter(tree, points, instance, name, factor):
    """An instance at each point, with an attribute of `factor` times its index."""
    scatter = node(tree, "GeometryNodeInstanceOnPoints")
    store = node(tree, "GeometryNodeStoreNamedAttribute", domain="INSTANCE")
    scale = node(tree, "ShaderNodeMath", operation="MULTIPLY")
    store.inputs["Name"].default_value, scale.inputs[1].default_value = name, factor
    tree.links.new(points, scatter.inputs["Points"])
    tree.links.new(instance, scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], store.inputs[0])
    tree.links.new(node(tree, "GeometryNodeInputIndex").outputs[0], scale.inputs[0])
    tree.links.new(scale.outputs[0], store.inputs["Value"])
    return store.outputs[0]


def instances_stay_instances_with_their_attributes(folder):
    new_scene()
    leaf, field = square("leaf"), square("field")
    for name in ("inner", "outer", "own"):
        shade(leaf, "ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=name)
    shade(leaf, "ShaderNodeAttribute", attribute_type="OBJECT", attribute_name="own")
    shade(leaf, "ShaderNodeParticleInfo")
    leaf["own"], field["own"] = 3.0, (4.0, 5.0)
    field.data.attributes.new("id", "INT", "POINT").data.foreach_set("value", [70, 7, 7, -5])
    tree, points, result = geometry_nodes(field)
    source = node(tree, "GeometryNodeObjectInfo")
    source.inputs["Object"].default_value, source.inputs["As Instance"].default_value = leaf, True
    inner = _scatter(tree, points, source.outputs["Geometry"], "inner", 1)
    tree.links.new(_scatter(tree, points, inner, "outer", 10), result)
    emitter = square("emitter")
    emitter.modifiers.new("particles", "PARTICLE_SYSTEM")
    particles = emitter.particle_systems[0].settings
    particles.count, particles.frame_end, particles.lifetime, particles.physics_type = 3, 1, 20, "NO"
    particles.render_type, particles.instance_object = "OBJECT", leaf
    _, [frame] = export(save(folder / "shot.blend"), [5])

    table, rows = frame["instances"], frame.rows("leaf")
    assert len({frame["prototypes"][it]["mesh"] for it in frame.read(table["prototype"])[rows, 0]}) == 1
    parents = frame.read(table["parent"])[:, 0]
    scattered, emitted = (parents == frame["objects"].index(frame.named("objects", it)) for it in ("field", "emitter"))
    inner, outer, own = (frame.read(table["attributes"][name]) for name in ("inner", "outer", "own"))
    assert inner[scattered, 0].tolist() == [0, 1, 2, 3] * 4
    assert outer[scattered, 1].tolist() == np.repeat([0, 10, 20, 30], 4).tolist()
    assert (own[scattered] == (4, 5, 0, 1)).all() and (own[emitted] == (3, 3, 3, 1)).all()
    assert frame.named("objects", "leaf")["attributes"] == {"own": [3, 3, 3, 1]}
    assert frame.read(table["particles"])[emitted, :3].tolist() == [[index, 4, 20] for index in range(3)]
    assert len(set(frame.read(table["random_id"])[scattered, 0])) == 16


def a_frame_is_the_same_whichever_frames_came_before(folder):
    new_scene()
    for name, count in (("still", 20), ("drifting", 1), ("swelling", 1)):
        field = square(name)
        field.instance_type, square(f"on {name}").parent = "VERTS", field
        field.modifiers.new("array", "ARRAY").count = count
    key(bpy.data.objects["drifting"], "location", {1: (0, 0, 0), 4: (3, 0, 0)})
    key(bpy.data.objects["swelling"].modifiers["array"], "count", {2: 1, 3: 2})
    key(square("alone"), "rotation_euler", {1: (0, 0, 0), 4: (1, 2, 3)})
    shot = save(folder / "shot.blend")
    forwards = [frame["hash"] for frame in export(shot, [1, 2, 3, 4], neighbours=True)[1]]
    shutil.rmtree(shot.with_suffix(".tfscene"))
    _, backwards = export(shot, [4, 3, 2, 1], neighbours=True)

    assert [frame["hash"] for frame in reversed(backwards)] == forwards
    for frame in backwards:
        assert [len(frame.rows(f"on {name}")) for name in ("still", "swelling")] == [80, 8 if frame["frame"] > 2 else 4]
        matrices = frame.read(frame["instances"]["matrix"])
        assert matrices[frame.rows("on drifting")[0], 3] == matrices[frame.rows("drifting")[0], 3]


def motion_follows_each_copy_across_the_shutter(folder):
    scene = new_scene()
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    scene.render.motion_blur_position = "START"
    bpy.context.view_layer.material_override = bpy.data.materials.new("clay")
    key(square("a leaver"), "hide_render", {1: False, 3: True})
    for name in ("blurred", "sharp"):
        square(name).driver_add("location", 0).driver.expression = "frame"
    bpy.data.objects["blurred"].cycles.motion_steps = 2
    bpy.data.objects["sharp"].cycles.use_motion_blur = False
    square("bent").modifiers.new("push", "DISPLACE").driver_add("strength").driver.expression = "2 * frame"
    square("growing").modifiers.new("array", "ARRAY").driver_add("count").driver.expression = "frame"
    _, [frame] = export(save(folder / "shot.blend"), [2], neighbours=True)

    assert [step["time"] for step in frame["motion"]] == [0, 0.25, 0.5, 0.75, 1]
    assert frame.prototype("bent")["materials"] == [0] and frame["materials"][0]["name"] == "clay"
    for step in [*frame["motion"][1:], *frame["neighbours"]]:
        x = frame.read(step["instances"])[:, 3]
        assert x[frame.rows("blurred")] == 2 + step["time"] and x[frame.rows("a leaver")] == 0
        [moved] = step["meshes"]
        assert moved["mesh"] == frame.prototype("bent")["mesh"]
        assert np.allclose(frame.read(moved["positions"])[:, 2], 2 + step["time"])
    assert frame.read(frame["motion"][-1]["instances"])[frame.rows("sharp"), 3] == 2


def _write_picture(path, value, file_format="PNG"):
    image = bpy.data.images.new("picture", 4, 2, alpha=True)
    image.pixels = [value, 0, 0, 1] * 8
    image.file_format = file_format
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return str(path)


def _write_movie(path):
    scene = new_scene()
    scene.frame_end = 3
    scene.render.resolution_x = scene.render.resolution_y = 16
    scene.render.filepath = str(path)
    strip = scene.sequence_editor_create().strips.new_image("frames", _write_picture(path.parent / "1.png", 0.2), 1, 1)
    for number in (2, 3):
        strip.elements.append(Path(_write_picture(path.parent / f"{number}.png", 0.2 * number)).name)
    scene.view_settings.view_transform = "Standard"
    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"
    scene.render.ffmpeg.format, scene.render.ffmpeg.codec = "MKV", "FFV1"
    bpy.ops.render.render(animation=True)
    return str(path)


def every_kind_of_image_is_carried(folder):
    movie = _write_movie(folder / "movie.mkv")
    new_scene()
    images = {name: bpy.data.images.load(_write_picture(folder / f"{name}.png", 0.6)) for name in ("packed", "wide")}
    images["packed"].pack()
    (folder / "packed.png").unlink()
    images["wide"].colorspace_settings.name = "Rec.1886"
    images["foreign"] = bpy.data.images.load(_write_picture(folder / "foreign.rgb", 0.6, "IRIS"))
    images["generated"] = bpy.data.images.new("generated", 4, 2)
    images["generated"].generated_color = (1, 0, 1, 1)
    images["movie"] = bpy.data.images.load(movie)
    _write_picture(folder / "v2.010.png", 0.5)
    images["sequence"] = bpy.data.images.load(_write_picture(folder / "v2.009.png", 0.4))
    images["sequence"].source = "SEQUENCE"
    _write_picture(folder / "t.1012.png", 0.2)
    images["tiled"] = bpy.data.images.load(_write_picture(folder / "t.1001.png", 0.2))
    images["tiled"].source = "TILED"
    images["tiled"].tiles.new(1012)
    for name, image in images.items():
        image.name = name
        user = shade(square(name), "ShaderNodeTexImage", image=image).image_user
        user.frame_duration, user.frame_offset, user.use_cyclic = (2, 8, True) if name == "sequence" else (3, 0, False)
    header, frames = export(save(folder / "shot.blend"), [1, 2, 3])

    def tile(frame, name):
        number = frame.named("materials", name)["tree"]["nodes"][1]["properties"]["image"]
        return frame["images"][number]["tiles"][0]

    def first_pixel(frame, name):
        return frame.read(tile(frame, name)["pixels"]["values"])[0]

    first = frames[0]
    assert not header["notices"] and not first["notices"], header["notices"]
    assert first.read(tile(first, "packed")["file"]["bytes"]).tobytes().startswith(b"\x89PNG")
    assert first_pixel(first, "foreign").tolist() == [153, 0, 0, 255]
    assert first_pixel(first, "generated").tolist() == [255, 0, 255, 255]
    assert np.allclose(first_pixel(first, "wide"), (0.6**2.4, 0, 0, 1), atol=1e-3), first_pixel(first, "wide")
    assert [tile["number"] for tile in first.named("images", "tiled")["tiles"]] == [1001, 1012]
    reds = [frame.read(tile(frame, "movie")["pixels"]["values"])[:, 0].max() for frame in frames]
    assert np.allclose(reds, (51, 102, 153), atol=2), reds
    for frame, shown in zip(frames, ("009", "010", "009"), strict=True):
        assert (
            frame.read(tile(frame, "sequence")["file"]["bytes"]).tobytes() == (folder / f"v2.{shown}.png").read_bytes()
        )
    assert {"v2.009.png", "v2.010.png", "t.1012.png"} <= {Path(file["path"]).name for file in header["files"]}


def what_is_lost_or_left_out_is_named_before_any_frame(folder):
    new_scene()
    square("prop")
    library = save(folder / "props.blend")
    scene = new_scene()
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["prop"]
    scene.collection.objects.link(wanted.objects[0])
    shade(square("wall"), "ShaderNodeTexImage", image=bpy.data.images.load(_write_picture(folder / "lost.png", 1)))
    square("flag").modifiers.new("wind", "CLOTH")
    square("floor").is_shadow_catcher = True
    square("scalp").modifiers.new("fur", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"
    add("cloud", bpy.data.volumes.new("cloud"))
    scene.render.use_freestyle, scene.frame_end = True, 2
    for name in ("baked", "unbaked"):
        tree, given, result = geometry_nodes(square(name))
        start, end = node(tree, "GeometryNodeSimulationInput"), node(tree, "GeometryNodeSimulationOutput")
        start.pair_with_output(end)
        tree.links.new(given, start.inputs[0])
        tree.links.new(start.outputs["Geometry"], end.inputs["Geometry"])
        tree.links.new(end.outputs[0], result)
        if name == "baked":
            save(folder / "shot.blend")
            bpy.context.view_layer.objects.active = bpy.data.objects[name]
            bpy.ops.object.simulation_nodes_cache_bake(selected=False)
    mark = folder / "ran"
    code = f"open({str(mark)!r}, 'w').close()"
    script = bpy.data.texts.new("rig.py")
    script.from_string(code)
    script.use_module = True
    square("driven").driver_add("location", 0).driver.expression = f"{code} or 7"
    square("unseen").driver_add("location", 0).driver.expression = f"{code} or 7"
    bpy.data.objects["unseen"].hide_viewport = True
    shot = save(folder / "shot.blend")
    for path in (library, folder / "lost.png", mark):
        path.unlink(missing_ok=True)

    header, [frame] = export(shot, [1])
    for record in (header, frame):
        assert says(record, "missing", "library", str(library)) and says(record, "missing", "image `lost.png`")
        for words in (["`flag`", "bake"], ["`unbaked`"], ["Freestyle"]):
            assert says(record, "unsupported", *words), (words, record["notices"])
        for name in ("`baked`", "`floor`", "`scalp`", "`cloud`"):
            assert not says(record, "unsupported", name) and not says(record, "missing", name), record["notices"]
        assert says(record, "unsupported", "driver", "`driven`", "trust_scripts") and says(record, "warning", "rig.py")
        assert says(record, "unsupported", "driver", "`unseen`")
    assert not mark.exists() and frame.named("images", "lost.png")["tiles"] == []
    header, [frame] = export(shot, [1], trust_scripts=True)
    assert mark.exists() and frame.read(frame["instances"]["matrix"])[frame.rows("driven"), 3] == 7
    assert not says(header, "unsupported", "driver")


run(globals())
