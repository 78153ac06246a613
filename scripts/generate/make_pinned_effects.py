#!/usr/bin/env python3
"""Writes the .blend whose export the pinned scenes of strands, volumes and skin render. It needs `bpy`.

python scripts/generate/make_pinned_effects.py effects.blend
tilefarm export effects.blend --to src/pinned/exports/effects.tfscene
"""

from __future__ import annotations

import os
import sys
from typing import Any

import bpy
import numpy as np
from blender_effects import cloud_of_points, grid_file, strands, volume_object
from blender_nodes import Nodes, configure, material, place, primitive, save, shaded

STRANDS, FOG, SMOKE, SKIN, CATCHER = FRAMES = range(1, 6)
RED, GREEN = (0.8, 0.2, 0.1), (0.2, 0.7, 0.3)


def shown(made: Any, *frames: int) -> Any:
    for frame in FRAMES:
        made.hide_render = frame not in frames
        made.keyframe_insert("hide_render", frame=frame)
    return made


def ball(x: float, *frames: int) -> tuple[Any, Nodes]:
    paint, n = material("Paint")
    made = primitive("Ball", "ico_sphere", paint, subdivisions=2, radius=0.6, location=(x, 0, 0.7))
    return shown(made, *frames), n


def add_strands() -> None:
    along, x = np.linspace(0, 1, 4)[None, :], np.linspace(-1, 0.2, 6)[:, None]
    points = np.dstack(np.broadcast_arrays(x + 0.2 * np.sin(4 * along), 0.3 * np.cos(9 * x), 1.6 * along))
    paint, n = material("Hair")
    simple = n.AddShader(n.BsdfHair(RED), n.BsdfHair(GREEN, component="Transmission"))
    n.OutputMaterial(n.MixShader(n.HairInfo().outputs["Intercept"], n.BsdfHairPrincipled(model="CHIANG"), simple))
    hair = shown(place("Hair", strands(points, 0.12 - 0.06 * along + 0 * x, paint)), STRANDS)
    for frame in (STRANDS - 1, STRANDS + 1):
        hair.location.x = 0.2 * (frame - STRANDS)
        hair.keyframe_insert("location", frame=frame)
    paint, n = material("Beads")
    n.OutputMaterial(n.BsdfPrincipled(n.PointInfo()))
    shown(cloud_of_points(np.array([[1, 0, 0.4], [0.9, 0.2, 1.1]]), np.array([0.4, 0.3]), paint), STRANDS)


def add_volumes(folder: str) -> None:
    fog, n = ball(0, FOG)
    n.OutputMaterial(Volume=n.VolumeScatter(GREEN, 0.1, Anisotropy=0.4))
    fog.scale = (9, 9, 9)
    _, n = ball(0.5, FOG, SMOKE)
    n.OutputMaterial(n.BsdfGlass(IOR=1.2), n.VolumePrincipled(RED, Density=2, Emission_Strength=0.2))
    _, n = ball(0, SMOKE)
    n.OutputMaterial(Volume=n.VolumeScatter(RED, n.Math(n.TexNoise(Detail=0), 4, operation="MULTIPLY"), phase="MIE"))
    paint, n = material("Smoke")
    n.OutputMaterial(Volume=n.VolumePrincipled(GREEN, Density=4, Blackbody_Intensity=1, Temperature=1400))
    dense = np.indices((6, 6, 6), np.float32).sum(axis=0) % 4 / 3
    path = grid_file(os.path.join(folder, "smoke.vdb"), {"density": dense, "temperature": dense}, 0.2)
    shown(place("Smoke", volume_object(path, paint), (-0.8, 0, 0.8), rotation_euler=(0.3, 0.2, 0.1)), SMOKE)


def add_skin() -> None:
    for x, method in ((-1.2, "RANDOM_WALK"), (0, "RANDOM_WALK_SKIN"), (1.2, "BURLEY")):
        _, n = ball(x, SKIN)
        n.OutputMaterial(n.BsdfPrincipled(RED, Subsurface_Weight=0.8, Subsurface_Scale=0.3, subsurface_method=method))
    made, n = ball(0.6, CATCHER)
    n.OutputMaterial(n.BsdfDiffuse(GREEN), Displacement=n.Displacement(n.TexNoise(Detail=0), Scale=0.3))
    made.data.materials[0].displacement_method = "BOTH"
    made.modifiers.new("Finer", "SUBSURF").use_adaptive_subdivision = True


def main() -> None:
    path = os.path.abspath(sys.argv[1])
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = configure(bpy.context.scene, frame_end=CATCHER, world=bpy.data.worlds.new("World"))
    paint, n = material("Floor")
    n.OutputMaterial(n.BsdfPrincipled())
    n.OutputAOV(n.NewGeometry(), aov_name="Place")
    configure(bpy.context.view_layer.aovs.add(), name="Place")
    shown(primitive("Floor", "plane", paint, size=8), STRANDS, FOG, SMOKE, SKIN)
    shown(configure(primitive("Catcher", "plane", paint, size=8), is_shadow_catcher=True), CATCHER)
    add_strands()
    add_volumes(os.path.dirname(path))
    add_skin()
    n = shaded(scene.world)
    n.OutputWorld(n.Background((0.4, 0.5, 0.6)))
    place("Lamp", configure(bpy.data.lights.new("Lamp", "POINT"), energy=60, shadow_soft_size=0.2), (-1, -1, 2.5))
    scene.camera = place("Camera", configure(bpy.data.cameras.new("Camera"), lens=40), (0, -4, 1.4), (0, 0, 0.8))
    configure(scene.render, engine="CYCLES", use_motion_blur=True, filepath="//effects.#")
    configure(scene.render.image_settings, file_format="OPEN_EXR")
    configure(scene.cycles, use_denoising=False, use_adaptive_sampling=False, volume_bounces=2)
    scene.cycles_curves.shape = "THICK"
    scene.view_settings.view_transform = "Standard"
    save(path)


if __name__ == "__main__":
    main()
