#!/usr/bin/env python3
"""Writes jobs/atelier.blend: a still life of node materials, whose meshes change over 48 frames. It needs `bpy`.

python scripts/generate/make_atelier.py jobs/atelier.blend
"""

from __future__ import annotations

import os
import sys
from math import pi
from typing import Any

import bpy
from blender_nodes import Nodes, configure, material, place, primitive, save, shaded

FRAMES = 48


def tiles() -> Any:
    made, n = material("Marble tiles")
    point = n.TexCoord().outputs["Object"]
    bricks = n.TexBrick(point, (0.75, 0.72, 0.66), (0.3, 0.33, 0.36), (0.03, 0.03, 0.03), 0.3, 0.003, Row_Height=0.5)
    noise = n.TexNoise(point, Scale=0.9, Detail=7, Roughness=0.6, Distortion=1.4)
    veins = n.ramp(noise, {0.46: (1, 1, 1), 0.5: (0.35, 0.3, 0.26), 0.53: (1, 1, 1)})
    color = n.Mix(1, bricks, veins, data_type="RGBA", blend_type="MULTIPLY")
    joints = bricks.outputs[1]
    grooves = n.Bump(Height=joints, Distance=0.004, invert=True)
    n.OutputMaterial(n.BsdfPrincipled(color, Roughness=n.MapRange(joints, 0, 1, 0.14, 0.8), Normal=grooves))
    return made


def copper() -> Any:
    made, n = material("Hammered copper")
    point = n.TexCoord().outputs["Object"]
    dents = n.Math(n.TexVoronoi(point, Scale=9), 2, operation="POWER")
    normal = n.Bump(Height=dents, Distance=0.012)
    metal = n.BsdfPrincipled((0.93, 0.52, 0.33), Metallic=1, Roughness=0.2, Normal=normal)
    patina = n.MapRange(n.TexNoise(point, Scale=2.2, Detail=8, Roughness=0.7), 0.54, 0.6)
    n.OutputMaterial(n.MixShader(patina, metal, n.BsdfDiffuse((0.1, 0.42, 0.34), 0.7, normal)))
    return made


def walnut() -> Any:
    made, n = material("Varnished walnut")
    point = n.Mapping(n.TexCoord().outputs["Object"], (0.3, 0.6, 0.9), (0.1, 0.15, 0), (0.2, 1, 1))
    rings = n.TexWave(point, Scale=4, Distortion=7, Detail=3, Detail_Scale=0.8, wave_type="RINGS", wave_profile="SAW")
    color = n.ramp(rings, {0: (0.22, 0.09, 0.03), 1: (0.05, 0.018, 0.007)})
    edges = n.Bevel(0.025)
    n.OutputMaterial(n.BsdfPrincipled(color, Roughness=0.5, Coat_Weight=1, Normal=edges, Coat_Normal=edges))
    return made


def principled(name: str, color: tuple[float, float, float], **inputs: Any) -> Any:
    made, n = material(name)
    n.OutputMaterial(n.BsdfPrincipled(color, **inputs))
    return made


def anodised() -> Any:
    made, n = material("Anodised titanium")
    film = n.MapRange(n.TexNoise(n.NewGeometry(), Scale=1.3, Detail=1), 0.3, 0.7, 40, 190)
    layers = {"Thin_Film_Thickness": film, "Thin_Film_IOR": 2.4}
    n.OutputMaterial(n.BsdfPrincipled((0.5, 0.48, 0.45), Metallic=1, Roughness=0.17, **layers))
    return made


def add_beads() -> None:
    """Geometry nodes scatter more instances at each frame."""
    paint, n = material("Beads")
    color = n.ramp(
        n.ObjectInfo().outputs["Random"], {0: (0.7, 0.05, 0.03), 0.5: (0.9, 0.55, 0.05), 1: (0.02, 0.15, 0.5)}
    )
    n.OutputMaterial(n.BsdfPrincipled(color, Roughness=0.12))
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    g = Nodes(tree, "Geometry")
    density = g.ShaderNodeMath(g.InputSceneTime().outputs["Frame"], 0.25, 9, operation="MULTIPLY_ADD")
    points = g.DistributePointsOnFaces(g.NodeGroupInput(), Density=density)
    bead = g.SetMaterial(g.SetShadeSmooth(g.Transform(g.MeshIcoSphere(1, 3), Translation=(0, 0, 1))), Material=paint)
    size = g.FunctionNodeRandomValue(Min=0.025, Max=0.06)
    g.NodeGroupOutput(g.InstanceOnPoints(points, Instance=bead, Scale=size))
    field = primitive("Beads", "circle", paint, fill_type="NGON", radius=1.5, location=(0.2, -0.9, 0))
    field.modifiers.new("Scatter", "NODES").node_group = tree


def add_drops() -> None:
    """Metaballs that merge and part, so that the mesh has other triangles at each frame."""
    balls = configure(bpy.data.metaballs.new("Drops"), resolution=0.08, render_resolution=0.025)
    balls.materials.append(anodised())
    paths = [
        ((0, 0, 0.3), (0, 0, 0.3), 0.55),
        ((0.33, 0, 0.75), (0.1, 0, 1.3), 0.36),
        ((-0.3, 0, 1.1), (-0.3, 0, 0.6), 0.3),
    ]
    for start, end, radius in paths:
        ball = configure(balls.elements.new(), radius=radius)
        for frame, at in ((1, start), (FRAMES, end)):
            configure(ball, co=at).keyframe_insert("co", frame=frame)
    place("Drops", balls, (1.75, 0.1, 0))


def add_props() -> None:
    primitive("Floor", "plane", tiles(), size=60)
    plinth = primitive("Plinth", "cube", walnut(), False, size=1, location=(0, 0.7, 0.2), rotation=(0, 0, 0.25))
    plinth.scale = (1.7, 1.1, 0.4)
    velvet = principled("Velvet", (0.16, 0.005, 0.02), Roughness=0.9, Sheen_Weight=1, Sheen_Tint=(1, 0.35, 0.4))
    monkey = primitive("Suzanne", "monkey", velvet, size=1.3, location=(0, 0.7, 0.72), rotation=(-0.6, 0, 0.3))
    monkey.modifiers.new("Smooth", "SUBSURF").render_levels = 3
    primitive("Pot", "uv_sphere", copper(), segments=64, ring_count=32, radius=0.62, location=(-1.65, 0.1, 0.62))
    glass = principled("Glass", (0.9, 0.97, 0.95), Roughness=0, Transmission_Weight=1)
    primitive("Marble", "uv_sphere", glass, segments=48, ring_count=24, radius=0.3, location=(1.0, -1.1, 0.3))
    text = configure(bpy.data.curves.new("Name", "FONT"), body="tilefarm", size=0.52, extrude=0.04, bevel_depth=0.006)
    text.materials.append(principled("Brushed gold", (1, 0.74, 0.3), Metallic=1, Roughness=0.35, Anisotropic=0.7))
    place("Name", text, (-1.35, -1.55, 0.01), rotation_euler=(pi / 2, 0, 0.1))
    add_beads()
    add_drops()


def add_light() -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("Evening")
    n = shaded(world)
    n.OutputWorld(n.Background(n.TexSky(sun_elevation=0.3, sun_rotation=4.2, sun_size=0.06, sun_intensity=0.5), 0.06))
    softbox = configure(bpy.data.lights.new("Softbox", "AREA"), energy=120, shape="DISK", size=2.5)
    place("Softbox", softbox, (3, -2.5, 4), facing=(0, 0, 0.5))


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = configure(bpy.context.scene, frame_end=FRAMES)
    add_props()
    add_light()
    lens = configure(bpy.data.cameras.new("Camera"), lens=55)
    configure(lens.dof, use_dof=True, aperture_fstop=0.9, focus_object=bpy.data.objects["Suzanne"])
    scene.camera = place("Camera", lens, (0.4, -7.6, 2.5), facing=(0.05, 0, 0.4))
    for frame, x in ((1, 0.4), (FRAMES, 0.1)):
        scene.camera.location.x = x
        scene.camera.keyframe_insert("location", frame=frame)
    configure(scene.render, engine="CYCLES", resolution_x=960, resolution_y=540, filepath="//../output/atelier.####")
    configure(scene.cycles, samples=128, use_denoising=False, use_adaptive_sampling=False)
    configure(scene.view_settings, view_transform="AgX", look="AgX - Medium High Contrast")
    save(os.path.abspath(sys.argv[1]))


if __name__ == "__main__":
    main()
