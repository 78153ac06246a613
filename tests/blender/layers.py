"""The passes that compositors ask for, and shadow catchers."""

import bpy
from kit import assign, camera, light, material, mesh, plain, world
from volumes import filled


def save_layers():
    """Cycles' passes go to cycles-layers.exr, once the scene is saved."""
    scene = bpy.context.scene
    assign(scene.render.image_settings, media_type="MULTI_LAYER_IMAGE", color_depth="32", use_exr_interleave=True)
    scene.render.filepath = "//cycles-layers.exr"
    bpy.ops.render.render(write_still=True)
    scene.render.filepath = "//layers.exr"


def every_kind_of_light():
    scene, layer = bpy.context.scene, bpy.context.view_layer
    assign(scene.cycles, samples=384, volume_bounces=1)
    camera()
    world((0.2, 0.3, 0.4))
    assign(scene.world.mist_settings, start=4, depth=6)
    light("SUN", energy=3, angle=0.3)
    paint, nodes = material()
    nodes.surface(nodes("BsdfPrincipled", (0.7, 0.4, 0.2), Roughness=0.4, Emission_Strength=0.1))
    nodes.node("OutputAOV", nodes("VectorMath", nodes("NewGeometry", out="Position"), (0, 0, 1)), aov_name="Place")
    nodes.node("OutputAOV", Value=0.25, aov_name="Wear")
    mesh("plane", paint, size=5)
    glass, nodes = material()
    nodes.surface(nodes("MixShader", 0.5, nodes("BsdfGlass", (0.6, 0.9, 0.7), 0.3), nodes("BsdfTranslucent")))
    mesh("plane", glass, (-1.1, 0, 0.8), size=1.6, rotation=(1.57, 0, 0))
    light("SUN", (0, 4, 3), energy=2, angle=0.3)
    # It has only the sky behind it, since Cycles dims the colours of what is seen through a volume.
    filled(lambda nodes: nodes("VolumeScatter", (0.9, 0.7, 0.5), 1), (1.1, 0, 2.1), (0.7, 0.7, 0.5))
    for kind in ("diffuse", "glossy", "transmission"):
        assign(layer, **{f"use_pass_{kind}_{part}": True for part in ("direct", "indirect", "color")})
    assign(layer, use_pass_emit=True, use_pass_environment=True, use_pass_mist=True)
    assign(layer.cycles, use_pass_volume_direct=True, use_pass_volume_indirect=True)
    assign(layer.aovs.add(), name="Place", type="COLOR")
    assign(layer.aovs.add(), name="Wear", type="VALUE")
    save_layers()


def awkward_aovs():
    bpy.context.scene.render.image_settings.file_format = "OPEN_EXR"
    camera((0, 0, 1), None, type="ORTHO", ortho_scale=1)
    paint, nodes = material()
    nodes.emit((1, 1, 1))
    mesh("plane", paint)
    bpy.context.view_layer.use_pass_normal = True
    for number, name in enumerate(("normal", "маска", "a name that is far longer than 31 bytes")):
        nodes.node("OutputAOV", Value=number - 1.5, aov_name=name)
        assign(bpy.context.view_layer.aovs.add(), name=name, type="VALUE")


def cube_on_a_catcher():
    bpy.context.scene.cycles.samples = 64
    camera()
    world((0.3, 0.3, 0.3))
    light("SUN", energy=3, angle=0.3)
    mesh("plane", plain((0.6, 0.6, 0.6)), size=6).is_shadow_catcher = True
    mesh("cube", plain((0.9, 0.1, 0.1)), (0, 0, 0.7), size=1.4)


def catcher_on_clear_film():
    cube_on_a_catcher()
    bpy.context.scene.render.film_transparent = True


def catcher_with_its_pass():
    catcher_on_clear_film()
    bpy.context.view_layer.cycles.use_pass_shadow_catcher = True
    save_layers()
