"""Lamps, worlds, emitting meshes and the links between lights and objects."""

import math

import bpy
from kit import add, assign, camera, image, light, material, mesh, nodes_of, plain, world

GREY, RED, GREEN, BLUE = (0.7, 0.7, 0.7), (0.9, 0.1, 0.1), (0.1, 0.8, 0.1), (0.1, 0.2, 0.9)


def ground(samples):
    """Eight metres square, and seen from straight above."""
    bpy.context.scene.cycles.samples = samples
    camera((0, 0, 10), None, type="ORTHO", ortho_scale=8)
    return mesh("plane", plain(GREY), size=8)


def every_shape():
    ground(384)
    lamps = [
        ("POINT", {"shadow_soft_size": 0, "exposure": -1}),
        ("POINT", {"shadow_soft_size": 0.5, "use_soft_falloff": True, "use_temperature": True, "temperature": 2500}),
        ("POINT", {"shadow_soft_size": 0.8, "use_soft_falloff": False, "normalize": False, "energy": 2}),
        ("SPOT", {"shadow_soft_size": 0, "spot_size": 2, "spot_blend": 0.7}),
        ("SPOT", {"shadow_soft_size": 0.5, "spot_size": 1, "use_soft_falloff": False, "energy": 40}),
        ("AREA", {"shape": "RECTANGLE", "size": 1.5, "size_y": 0.4, "energy": 3}),
        ("AREA", {"shape": "ELLIPSE", "size": 1.5, "size_y": 0.7, "normalize": False, "energy": 3}),
        ("AREA", {"shape": "DISK", "size": 1, "spread": 1, "energy": 3}),
        ("AREA", {"shape": "SQUARE", "size": 1.5, "spread": 0, "energy": 3}),
    ]
    for index, (kind, settings) in enumerate(lamps):
        lamp = light(kind, (2.6 * (index % 3 - 1), 2.6 * (1 - index // 3), 0.7), None, **settings)
        assign(lamp, rotation_euler=(0.2, 0, 0.4), scale=(1.2, 0.7, 1))
    light("SUN", energy=0.2, angle=0.6, color=BLUE)
    light("AREA", (0, 0, 3), None, energy=1000).data.cycles.is_portal = True


def coordinates_in_a_mirror():
    """Each lamp shows its own texture coordinates. The camera sees the upper row, and a mirror shows the lower."""
    bpy.context.scene.cycles.samples = 128
    camera((0, -6, 0), (0, 0, 0), lens=35)
    mesh("plane", plain(GREY, "BsdfAnisotropic", Roughness=0), size=12)
    bpy.context.object.location.z = -0.1
    lamps = [
        ("POINT", {"shadow_soft_size": 0.7, "use_soft_falloff": False, "energy": 20}),
        ("SPOT", {"shadow_soft_size": 0.7, "spot_size": 1.2, "energy": 20}),
        ("AREA", {"size": 1.4, "energy": 6}),
        ("SUN", {"angle": 0.25, "energy": 0.05}),
    ]
    for index, (kind, settings) in enumerate(lamps):
        lamp = light(kind, (1.5 * index - 2.25, 0, 1), (0, -6, 0), **settings)
        lamp.visible_camera = True
        nodes = nodes_of(lamp.data, "Light")
        nodes.emit(nodes("VectorMath", nodes("TexCoord", out="UV"), (0, 0, 0.2)))


def link(source, role, members, state):
    collection = bpy.data.collections.new(role)
    for member in members:
        collection.objects.link(member)
    for entry in collection.collection_objects:
        entry.light_linking.link_state = state
    setattr(source.light_linking, role, collection)


def linking():
    """The lights are large and near, so that scattered rays bring a good share of their light."""
    floor = ground(128)
    ball = mesh("uv_sphere", plain(GREY), (-1.5, 1.5, 1), smooth=True)
    cube = mesh("cube", plain(GREY), (1.5, -1.5, 0.8), size=1.6)
    veil, nodes = material()
    nodes.surface(nodes("MixShader", 0.5, nodes("BsdfTransparent"), nodes("BsdfDiffuse")))
    mesh("plane", veil, (1.5, 2, 1), size=2.5)
    panel = mesh("plane", plain(RED, "Emission", Strength=3), (-4.1, 0, 2), size=4, rotation=(0, math.pi / 2, 0))
    link(panel, "receiver_collection", [floor, cube], "INCLUDE")
    link(panel, "blocker_collection", [ball], "EXCLUDE")
    area = light("AREA", (3, 0, 3), energy=120, size=6, color=GREEN)
    link(area, "blocker_collection", [ball], "INCLUDE")
    # Cycles' scattered rays lose some of this light behind the cube, so its own picture is made without them.
    bpy.app.handlers.save_post.append(lambda *_: assign(area.data.cycles, use_multiple_importance_sampling=False))
    link(light("SUN", energy=2, angle=1, color=BLUE), "receiver_collection", [floor], "EXCLUDE")


def one_bright_texel_in_the_world():
    """The camera is shown another world, and sixteen samples would never find that texel by chance."""
    assign(ground(16), scale=(0.75, 0.75, 1))
    mesh("cube", plain(GREY), (0, 0, 1))
    nodes = world()
    sky = nodes("TexEnvironment", image=image("sky.png", 1024, 512, lambda x, y: [(x, y) == (301, 401)] * 3))
    seen = nodes("LightPath", out="Is Camera Ray")
    nodes.surface(nodes("MixShader", seen, nodes("Background", sky, 1e5), nodes("Background", BLUE)))


def one_bright_patch_of_a_mesh():
    """Of two copies of a fine grid, one mirrored, each shines from 0.3% of its area, and from one side."""
    ground(32)
    surface, nodes = material()
    distance = nodes("VectorMath", nodes("TexCoord", out="Object"), (1.5, 1, 0), operation="DISTANCE", out="Value")
    color = nodes("MixRGB", nodes("NewGeometry", out="Backfacing"), RED, GREEN)
    strength = nodes("Math", nodes("Math", distance, 0.2, operation="LESS_THAN"), 75, operation="MULTIPLY")
    nodes.surface(nodes("AddShader", nodes("BsdfTransparent"), nodes("Emission", color, strength)))
    grid = mesh("grid", surface, (0, 0, 2), size=6, x_subdivisions=30, y_subdivisions=30)
    copy = add("Copy", grid.data, (0, 0, 2.1), scale=(-1, -1, -1))
    grid.visible_camera = copy.visible_camera = False
    # Cycles gives every triangle the same chance, so it needs far more samples.
    bpy.context.scene.cycles.samples = 1024
    assign(bpy.context.scene.render, resolution_x=32, resolution_y=32)
