#!/usr/bin/env python3
"""Writes jobs/effects.blend, or a scene that is nothing but very many strands or voxels. It needs `bpy`.

python scripts/generate/make_effects.py jobs/effects.blend
python scripts/generate/make_effects.py fur.blend --strands 1000000
python scripts/generate/make_effects.py smoke.blend --voxels 1024
"""

from __future__ import annotations

import argparse
import os
from typing import Any

import bpy
import numpy as np
from blender_effects import strands, volume_object
from blender_nodes import Nodes, configure, material, place, primitive, save, shaded


def made_by_nodes(name: str, at: tuple[float, float, float]) -> tuple[Any, Nodes]:
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    made = place(name, bpy.data.meshes.new(name), at)
    made.modifiers.new(name, "NODES").node_group = tree
    return made, Nodes(tree, "Geometry")


def ginger() -> Any:
    paint, n = material("Fur")
    pigment = {"Melanin": 0.35, "Melanin_Redness": 0.9, "Random_Color": 0.5}
    n.OutputMaterial(n.BsdfHairPrincipled(parametrization="MELANIN", model="CHIANG", **pigment))
    return paint


def add_fur() -> None:
    skin, n = material("Scalp")
    n.OutputMaterial(n.BsdfDiffuse((0.2, 0.08, 0.03)))
    ball = primitive("Fur", "ico_sphere", skin, subdivisions=3, radius=0.5, location=(-2.3, 0, 0.75))
    ball.data.materials.append(ginger())
    fur = ball.modifiers.new("Fur", "PARTICLE_SYSTEM").particle_system.settings
    configure(fur, type="HAIR", count=600, hair_length=0.35, material=2, root_radius=0.5, tip_radius=0.1)
    configure(fur, child_type="INTERPOLATED", rendered_child_count=30, clump_factor=0.5, roughness_2=0.04)
    for frame in (0, 2):
        ball.rotation_euler.y = 0.04 * frame
        ball.keyframe_insert("rotation_euler", frame=frame)


def add_beads() -> None:
    paint, n = material("Beads")
    color = n.ramp(n.PointInfo().outputs["Random"], {0: (0.02, 0.2, 0.7), 1: (0.1, 0.7, 0.6)})
    n.OutputMaterial(n.BsdfPrincipled(color, Roughness=0.2))
    _, n = made_by_nodes("Beads", (0.7, -1.2, 0.06))
    spots = n.DistributePointsOnFaces(n.MeshCircle(Radius=0.9, fill_type="NGON"), Density=40)
    n.NodeGroupOutput(n.SetMaterial(n.SetPointRadius(spots, Radius=0.06), Material=paint))


def add_head() -> None:
    paint, n = material("Wax")
    beneath = {"Subsurface_Weight": 1, "Subsurface_Scale": 0.2, "Subsurface_Radius": (1, 0.4, 0.2)}
    n.OutputMaterial(n.BsdfPrincipled((0.85, 0.6, 0.45), Roughness=0.35, **beneath))
    head = primitive("Head", "monkey", paint, size=1.3, location=(-0.7, 0.2, 0.34), rotation=(-0.6, 0, 0.2))
    head.modifiers.new("Smooth", "SUBSURF")


def add_rock() -> None:
    paint, n = material("Rock")
    cracks = n.TexVoronoi(n.TexCoord().outputs["Object"], Scale=3, feature="DISTANCE_TO_EDGE")
    height = n.Math(n.TexNoise(Scale=6, Detail=4), 0.4, n.MapRange(cracks, 0, 0.12), operation="MULTIPLY_ADD")
    color = n.ramp(height, {0.2: (0.03, 0.03, 0.03), 1: (0.35, 0.36, 0.3)})
    n.OutputMaterial(n.BsdfPrincipled(color, Roughness=0.7), Displacement=n.Displacement(height, 0.5, 0.1))
    n.OutputAOV(Value=height, aov_name="Height")
    configure(bpy.context.view_layer.aovs.add(), name="Height", type="VALUE")
    paint.displacement_method = "BOTH"
    rock = primitive("Rock", "cube", paint, size=1.3, location=(0.9, 0.4, 0.58))
    configure(rock.modifiers.new("Dice", "SUBSURF"), use_adaptive_subdivision=True, adaptive_pixel_size=2)


def add_fire() -> None:
    paint, n = material("Fire")
    low = n.MapRange(n.SeparateXYZ(n.TexCoord().outputs["Object"]).outputs["Z"], 0.1, -0.8, 0, 1900)
    heat = n.Math(low, n.MapRange(n.VolumeInfo().outputs["Density"], 0, 0.6, 0.5, 1), operation="MULTIPLY")
    n.OutputMaterial(Volume=n.VolumePrincipled((0.5, 0.5, 0.55), Density=12, Blackbody_Intensity=1, Temperature=heat))
    _, n = made_by_nodes("Fire", (2.4, 0.2, 1))
    spread = n.ShaderNodeVectorMath(n.InputPosition(), (1.5, 1.5, 1), operation="MULTIPLY")
    edge = n.ShaderNodeMath(n.ShaderNodeTexNoise(Scale=3, Detail=3), 1.8, operation="MULTIPLY")
    inside = n.ShaderNodeMath(edge, n.ShaderNodeVectorMath(spread, operation="LENGTH"), operation="SUBTRACT")
    sides = {f"Resolution_{axis}": 64 for axis in "XYZ"}
    cube = n.VolumeCube(n.ShaderNodeMapRange(inside, 0, 0.3), Min=(-1.2,) * 3, Max=(1.2,) * 3, **sides)
    n.NodeGroupOutput(n.SetMaterial(cube, Material=paint))


def add_many_strands(count: int) -> None:
    """A ball of drooping fur that is about as dense at any count."""
    ways = np.random.default_rng(1).normal(size=(count, 1, 3))
    along = np.linspace(0, 1, 4)[None, :, None]
    points = ways / np.linalg.norm(ways, axis=2, keepdims=True) * (0.7 + 0.7 * along) - (0, 0, 0.3) * along**2
    radii = np.broadcast_to((1.2 - along[..., 0]) * 0.6 / count**0.5, (count, 4))
    place("Fur", strands(np.round(points * 4096) / 4096, radii, ginger()), (0, 0, 1.5))


def add_many_voxels(side: int, path: str) -> None:
    """A ring of smoke, which fills a fortieth of its cube."""
    bpy.utils.expose_bundled_modules()
    import openvdb

    grid = configure(openvdb.FloatGrid(), name="density", transform=openvdb.createLinearTransform(4 / side))
    x, z = np.meshgrid(*[np.linspace(-2, 2, side, dtype=np.float32)] * 2, indexing="ij")
    for row in range(-side // 16, side // 16):
        y = np.float32(4 * row / side)
        core = np.clip(1 - np.hypot(np.hypot(x, z) - 1.75, y) / 0.22, 0, 1)
        wisps = 1.1 + np.sin(23 * x + 5 * np.sin(17 * z)) * np.sin(29 * z + 31 * y)
        grid.copyFromArray((np.round(16 * core * wisps) / 16)[:, None, :], ijk=(-side // 2, row, -side // 2))
    openvdb.write(path, [grid])
    paint, n = material("Smoke")
    n.OutputMaterial(Volume=n.VolumePrincipled((0.8, 0.8, 0.8), Density=20))
    place("Smoke", volume_object(path, paint), (0, 0, 1.4), scale=(0.7,) * 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("blend", type=os.path.abspath)
    parser.add_argument("--strands", type=int)
    parser.add_argument("--voxels", type=int, help="across the grid")
    options = parser.parse_args()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = configure(bpy.context.scene, frame_end=1, world=bpy.data.worlds.new("World"))
    paint, n = material("Floor")
    n.OutputMaterial(n.BsdfDiffuse((0.5, 0.5, 0.5)))
    floor = primitive("Floor", "plane", paint, size=40)
    if options.strands:
        add_many_strands(options.strands)
    elif options.voxels:
        add_many_voxels(options.voxels, os.path.splitext(options.blend)[0] + ".vdb")
    else:
        floor.is_shadow_catcher = scene.render.use_motion_blur = True
        for add in (add_fur, add_beads, add_head, add_rock, add_fire):
            add()
    n = shaded(scene.world)
    n.OutputWorld(n.Background((0.32, 0.35, 0.4)))
    place("Sun", configure(bpy.data.lights.new("Sun", "SUN"), energy=4, angle=0.1), (-3, -1, 4), (0, 0, 0))
    scene.camera = place("Camera", configure(bpy.data.cameras.new("Camera"), lens=45), (0, -8.5, 3), (0, 0, 0.9))
    configure(scene.render, engine="CYCLES", resolution_x=1280, resolution_y=720, filepath="//../output/effects")
    configure(scene.cycles, samples=256, use_denoising=False, use_adaptive_sampling=False, volume_bounces=4)
    save(options.blend)


if __name__ == "__main__":
    main()
