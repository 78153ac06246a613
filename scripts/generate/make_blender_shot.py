#!/usr/bin/env python3
"""Builds an animated, skinned and lit shot in Blender, and saves it as NAME.blend and NAME.glb.

Run it with a Python that has Blender as a module. `compare_with_cycles.py --blend NAME.glb` then sets what tilefarm
makes of the export beside what Cycles makes of the original.
"""

import argparse
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

LAST_FRAME = 24
BONES = 4
BONE_LENGTH = 0.5


def finish(name: str, colour: tuple[float, float, float], inputs: dict[str, object], *, smooth: bool = True) -> Any:
    """Names the mesh that was just added, and gives it a Principled BSDF."""
    thing = bpy.context.object
    thing.name = name
    material = bpy.data.materials.new(name)
    for key, value in {"Base Color": (*colour, 1), **inputs}.items():
        material.node_tree.nodes["Principled BSDF"].inputs[key].default_value = value
    thing.data.materials.append(material)
    if smooth:
        thing.data.shade_smooth()
    return thing


def animate(thing: Any, attribute: str, first: object, last: object) -> None:
    for frame, value in ((1, first), (LAST_FRAME, last)):
        setattr(thing, attribute, value)
        thing.keyframe_insert(attribute, frame=frame)


def aim(thing: Any) -> None:
    thing.rotation_euler = (thing.location - Vector((0, 0, 0.8))).to_track_quat("Z", "Y").to_euler()


def add_tentacle() -> None:
    bpy.ops.mesh.primitive_uv_sphere_add(segments=24, ring_count=32)
    skin = finish("Tentacle", (0.7, 0.08, 0.05), {"Roughness": 0.5, "Coat Weight": 1.0, "Coat Roughness": 0.15})
    for vertex in skin.data.vertices:
        vertex.co = Vector((vertex.co.x * 0.25, vertex.co.y * 0.25, (vertex.co.z + 1) * BONES * BONE_LENGTH / 2))

    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    bones = rig.data.edit_bones
    bones.remove(bones[0])
    parent = None
    for index in range(BONES):
        bone = bones.new(f"Bone{index}")
        bone.head, bone.tail, bone.parent = (0, 0, index * BONE_LENGTH), (0, 0, (index + 1) * BONE_LENGTH), parent
        parent = bone
        group = skin.vertex_groups.new(name=bone.name)
        for vertex in skin.data.vertices:
            if (weight := 1 - abs(vertex.co.z / BONE_LENGTH - index - 0.5)) > 0:
                group.add([vertex.index], weight, "REPLACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    skin.parent = rig
    skin.modifiers.new("Rig", "ARMATURE").object = rig
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
        animate(bone, "rotation_euler", (0, 0, 0.1), (0.2, 0, -0.45))


def add_props() -> None:
    bpy.ops.mesh.primitive_plane_add(size=30)
    finish("Floor", (0.5, 0.5, 0.45), {"Roughness": 0.6})
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.4)
    ball = finish("Ball", (0.95, 0.7, 0.3), {"Metallic": 1.0, "Roughness": 0.45})
    animate(ball, "location", (-1.8, 0.6, 0.4), (-0.9, -0.5, 0.4))
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.3, location=(0.4, -1.2, 0.31))
    finish("Marble", (0.6, 0.95, 0.8), {"Transmission Weight": 1.0, "Roughness": 0.0})
    bpy.ops.mesh.primitive_cube_add(size=0.6, location=(1.3, -0.3, 0.31), rotation=(0, 0, 0.5))
    box = finish("Box", (0.1, 0.25, 0.7), {"Roughness": 0.3}, smooth=False)
    box.shape_key_add(name="Basis")
    taper = box.shape_key_add(name="Taper")
    for point in taper.data:
        if point.co.z > 0:
            point.co = Vector((point.co.x * 0.3, point.co.y * 0.3, 0.7))
    animate(taper, "value", 0.0, 1.0)


def add_lights_and_camera() -> None:
    for kind, place, energy, colour in (
        ("SUN", (3, -2, 5), 1.5, (1.0, 0.95, 0.85)),
        ("POINT", (-2, -2, 2), 100, (0.5, 0.7, 1.0)),
        ("SPOT", (1, 3, 4), 500, (1.0, 0.6, 0.3)),
    ):
        bpy.ops.object.light_add(type=kind, location=place)
        lamp = bpy.context.object
        aim(lamp)
        lamp.data.energy, lamp.data.color = energy, colour
        # glTF's lights have no size.
        setattr(lamp.data, "angle" if kind == "SUN" else "shadow_soft_size", 0)
    bpy.ops.object.camera_add(location=(0.5, -6, 2.5))
    camera = bpy.context.scene.camera = bpy.context.object
    camera.data.sensor_fit = "VERTICAL"
    aim(camera)
    animate(camera, "location", (0.2, -6.5, 2.6), (0.7, -5.5, 2.4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glb", type=Path, metavar="NAME.glb")
    path = parser.parse_args().glb.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.frame_end = LAST_FRAME
    add_tentacle()
    add_props()
    add_lights_and_camera()
    bpy.ops.wm.save_as_mainfile(filepath=str(path.with_suffix(".blend")))
    bpy.ops.export_scene.gltf(filepath=str(path), export_cameras=True, export_lights=True)


if __name__ == "__main__":
    main()
