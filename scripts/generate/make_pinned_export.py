#!/usr/bin/env python3
"""Writes the .blend whose export the pinned scenes of node graphs render. It needs `bpy`.

    python scripts/generate/make_pinned_export.py gallery.blend
    tilefarm export gallery.blend --to src/pinned/exports/gallery.tfscene

Each frame shows other objects. Between them they run every opcode, and most modes of each.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import bpy
from blender_nodes import Nodes, configure, material, place, primitive, save, shaded

PLAIN, PATTERNS, LOBES, LAMPS, PANORAMA = FRAMES = range(1, 6)
RED, GREEN, BLUE = (0.8, 0.2, 0.1), (0.2, 0.7, 0.3), (0.1, 0.3, 0.8)
PROFILE = "IESNA:LM-63-2002\nTILT=NONE\n1 1000 1 3 2 1 2 0 0 0\n1 1 100\n0 45 90\n0 90\n90 60 10\n70 20 5\n"

Recipe = Callable[[Nodes], Any]


def key(target: Any, name: str, value_at: Callable[[int], Any]) -> None:
    for frame in FRAMES:
        setattr(target, name, value_at(frame))
        target.keyframe_insert(name, frame=frame)


def shown(made: Any, *frames: int) -> Any:
    key(made, "hide_render", lambda frame: frame not in frames)
    return made


def menu(kind: str, name: str) -> list[str]:
    return [item.identifier for item in getattr(bpy.types, f"ShaderNode{kind}").bl_rna.properties[name].enum_items]


def point(n: Nodes) -> Any:
    return n.Mapping(n.NewGeometry(), (0.1, 0.2, 0.3), (0.3, 0.2, 0.1), (1.5, 2, 2.5))


def digest(n: Nodes, nodes: Iterable[Any]) -> Any:
    """A colour that depends on every output of these nodes."""
    total = n.CombineXYZ()
    for node in nodes:
        for output in (output for output in node.outputs if output.enabled):
            total = n.VectorMath(total, output)
    return n.VectorMath(total, operation="FRACTION")


def arithmetic(n: Nodes) -> Any:
    p = point(n)
    x, y, z = n.SeparateXYZ(p).outputs
    sums = [n.Math(x, y, z, operation=it) for it in menu("Math", "operation")]
    sums += [n.VectorMath(p, y, z, operation=it) for it in menu("VectorMath", "operation")]
    sums += [n.MapRange(x, y, 2, interpolation_type=it) for it in menu("MapRange", "interpolation_type")]
    return digest(n, [*sums, n.VectorRotate(p, x, p, y), n.Mapping(p, x, p)])


def colors(n: Nodes) -> Any:
    a, b = n.VectorMath(point(n), operation="FRACTION"), n.TexCoord()
    made = [n.Mix(0.7, a, b, data_type="RGBA", blend_type=it) for it in menu("Mix", "blend_type")]
    made += [n.SeparateColor(a, mode="HSL"), n.CombineColor(a, b, 0.4, mode="HSL"), n.Gamma(a, 1.7), n.Invert(0.3, b)]
    return digest(n, [*made, n.HueSaturation(b, Color=a), n.Wavelength(n.MapRange(a, 0, 1, 400, 700))])


def noises(n: Nodes) -> Any:
    p = point(n)
    kinds = zip(menu("TexNoise", "noise_type"), ("1D", "2D", "3D", "4D", "3D"), strict=True)
    made = [n.TexNoise(p, Detail=1.5, Distortion=0.5, noise_type=it, noise_dimensions=size) for it, size in kinds]
    return digest(n, [*made, n.TexWave(p, Distortion=2), n.TexWhiteNoise(p), n.TexChecker(p), n.TexGradient(p)])


def cells(n: Nodes) -> Any:
    p = point(n)
    kinds = zip(menu("TexVoronoi", "feature"), ("4D", "2D", "3D", "3D", "1D"), strict=True)
    made = [n.TexVoronoi(p, feature=it, voronoi_dimensions=size) for it, size in kinds]
    made += [n.TexVoronoi(p, Detail=1.5, distance="MINKOWSKI"), n.TexBrick(p), n.TexMagic(p), n.TexGabor(p)]
    return digest(n, made)


def images(n: Nodes) -> Any:
    picture = bpy.data.images.new("grid", 5, 4, alpha=True)
    picture.pixels = [index * 37 % 97 / 96 for index in range(80)]
    picture.pack()
    modes = zip(*(menu("TexImage", it) for it in ("projection", "interpolation", "extension")), strict=True)
    made = [n.TexImage(point(n), image=picture, projection=a, interpolation=b, extension=c) for a, b, c in modes]
    return digest(n, [*made, n.TexEnvironment(point(n), image=picture)])


def inputs(n: Nodes) -> Any:
    kinds = ("TexCoord", "NewGeometry", "ObjectInfo", "CameraData", "Tangent", "Wireframe", "LayerWeight", "LightPath")
    made = [getattr(n, kind)() for kind in kinds]
    return digest(n, [*made, n.VectorTransform(point(n), convert_to="CAMERA"), n.NormalMap(Color=point(n))])


def bumped(n: Nodes) -> Any:
    height = n.TexNoise(point(n), Detail=0)
    n.OutputMaterial(n.BsdfDiffuse(Normal=n.Bump(Height=height, Distance=0.2)), Displacement=n.Displacement(height))


def traced(n: Nodes) -> Any:
    return n.BsdfDiffuse(n.AmbientOcclusion(GREEN, samples=2), Normal=n.Bevel(0.1, samples=2))


def layered(n: Nodes) -> Any:
    layers = {"Metallic": 0.3, "Transmission_Weight": 0.3, "Coat_Weight": 0.5, "Sheen_Weight": 0.5, "Alpha": 0.8}
    details = {"Anisotropic": 0.5, "Diffuse_Roughness": 0.5, "Thin_Film_Thickness": 300, "Emission_Strength": 0.1}
    return n.BsdfPrincipled(RED, Roughness=0.3, Coat_Tint=GREEN, **layers, **details)


def mixed(*kinds: tuple[str, dict[str, Any]]) -> Recipe:
    def recipe(n: Nodes) -> Any:
        total = n.BsdfTranslucent(BLUE)
        for kind, settings in kinds:
            total = n.MixShader(n.Fresnel(4), total, getattr(n, kind)(**settings))
        return total

    return recipe


def add_row(frames: list[int], *recipes: Recipe) -> list[Any]:
    """A solid for each recipe, which gives a shader or a colour, or makes the output itself."""
    made = []
    for recipe, (x, z) in zip(recipes, product((-1.1, 0, 1.1), (0.45, 1.35)), strict=False):
        paint, n = material("Paint")
        if result := recipe(n):
            n.OutputMaterial(result if result.outputs[0].type == "SHADER" else n.BsdfDiffuse(result))
        ball = primitive("Ball", "ico_sphere", paint, subdivisions=2, radius=0.45, location=(x, 0, z))
        made.append(shown(ball, *frames))
    return made


def add_lamps(ball: Any) -> None:
    def lamp(kind: str, x: float, **settings: Any) -> Any:
        data = configure(bpy.data.lights.new(kind, kind), **{"energy": 15} | settings)
        return shown(place(kind, data, (x, -1, 2.5), facing=(0, 0, 0)), LAMPS)

    lamps = [lamp("POINT", -2, shadow_soft_size=0.3), lamp("SUN", 2, energy=1, angle=0.3)]
    lamps += [lamp("AREA", 0, spread=2), lamp("AREA", 1, shape="ELLIPSE"), lamp("SPOT", -1, shadow_soft_size=0.1)]
    profile = bpy.data.texts.new("profile")
    profile.write(PROFILE)
    n = shaded(lamps[0].data)
    n.OutputLight(n.Emission(RED, n.LightFalloff(n.TexIES(ies=profile), 0.5)))
    for made, role in zip(lamps, ("receiver_collection", "blocker_collection"), strict=False):
        collection = bpy.data.collections.new(role)
        collection.objects.link(ball)
        collection.collection_objects[0].light_linking.link_state = "EXCLUDE"
        setattr(made.light_linking, role, collection)


def add_objects() -> None:
    paint, n = material("Floor")
    n.OutputMaterial(n.BsdfPrincipled(GREEN))
    primitive("Floor", "plane", paint, size=8)
    glow: Recipe = lambda n: n.Emission(n.TexChecker(), 3)  # noqa: E731
    ball, *_ = add_row([PLAIN, LAMPS, PANORAMA], lambda n: n.BsdfAnisotropic(RED, 0.2), glow, lambda n: n.BsdfDiffuse())
    key(ball, "location", lambda frame: (-1.1, 0.3 * frame, 0.45))
    add_lamps(ball)
    add_row([PATTERNS], arithmetic, colors, noises, cells, images, inputs)
    glossy = [("BsdfAnisotropic", {"distribution": it, "Anisotropy": 0.3}) for it in ("BECKMANN", "ASHIKHMIN_SHIRLEY")]
    glass = [("BsdfGlass", {"Roughness": 0.0}), ("BsdfRefraction", {"Roughness": 0.3}), ("BsdfTransparent", {})]
    rare = [("BsdfSheen", {"distribution": "ASHIKHMIN"}), ("BsdfToon", {})]
    rare += [("BsdfMetallic", {"fresnel_type": "PHYSICAL_CONDUCTOR"})]
    add_row([LOBES], layered, mixed(*glossy), mixed(*glass), mixed(*rare), bumped, traced)


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = configure(bpy.context.scene, frame_end=PANORAMA, world=bpy.data.worlds.new("World"))
    add_objects()
    n = shaded(scene.world)
    sky = n.Mix(0, (0.4, 0.5, 0.6), n.TexGradient(), data_type="RGBA")
    key(sky.inputs[0], "default_value", lambda frame: 0.5 * (frame == LAMPS))
    n.OutputWorld(n.Background(sky))
    for frame, kind in ((PLAIN, "PERSP"), (PANORAMA, "PANO")):
        lens = configure(bpy.data.cameras.new(kind), type=kind, lens=40)
        scene.camera = place(kind, lens, (0, -4 if frame == PLAIN else -1, 1.4), facing=(0, 0, 0.8))
        scene.timeline_markers.new(kind, frame=frame).camera = scene.camera
    configure(scene.render, engine="CYCLES", use_motion_blur=True, filepath="//gallery.#")
    configure(scene.render.image_settings, file_format="OPEN_EXR")
    configure(scene.cycles, rolling_shutter_type="TOP", use_denoising=False, use_adaptive_sampling=False)
    scene.view_settings.view_transform = "Standard"
    save(os.path.abspath(sys.argv[1]))


if __name__ == "__main__":
    main()
