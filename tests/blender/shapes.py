"""Strands, points, subdivision, displacement and what scatters beneath a surface."""

import bpy
import numpy as np
from kit import add, assign, camera, chart, light, material, mesh, plain, world


def strands(surface, count=40, radius=0.05, location=(0, 0, 0)):
    random = np.random.RandomState(1)
    x, y = random.uniform(-1.8, 1.8, (count, 1)), random.uniform(-0.3, 0.3, (count, 1))
    along = np.tile(np.linspace(0, 1, 5), (count, 1))
    hair = bpy.data.hair_curves.new("Hair")
    hair.add_curves([5] * count)
    points = np.dstack([x + 0.3 * np.sin(5 * along + x), y + 0.4 * np.sin(4 * along), 1.8 - 3.6 * along])
    hair.attributes["position"].data.foreach_set("vector", points.ravel())
    hair.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", (radius * (1.5 - along)).ravel())
    hair.materials.append(surface)
    return add("Hair", hair, location)


def from_the_front(samples):
    bpy.context.scene.cycles.samples = samples
    camera((0, -6, 0), (0, 0, 0))


def what_a_strand_knows():
    from_the_front(64)
    made, nodes = material()
    info = nodes.node("HairInfo").outputs
    thickness = nodes("Math", info["Thickness"], 5, operation="MULTIPLY")
    nodes.emit(nodes("CombineXYZ", info["Intercept"], info["Random"], thickness))
    strands(made)


def tubes_that_move():
    from_the_front(64)
    bpy.context.scene.cycles_curves.shape = "THICK"
    bpy.context.scene.render.use_motion_blur = True
    light("SUN", energy=3)
    world((0.2, 0.2, 0.2))
    hair = strands(plain((0.8, 0.5, 0.2)), 12, 0.12)
    for frame in (0, 2):
        hair.location.x = 0.5 * (frame - 1)
        hair.keyframe_insert("location", frame=frame)


def fair_hair_against_the_light():
    from_the_front(128)
    light("SUN", (1, 4, 2), energy=3, angle=0.5)
    world((0.1, 0.1, 0.1))
    made, nodes = material()
    nodes.surface(nodes("BsdfHairPrincipled", parametrization="MELANIN", model="CHIANG", Melanin=0.2, Roughness=0.4))
    strands(made, 80)


def each_way_of_scattering_beneath():
    bpy.context.scene.cycles.samples = 128
    light("SUN", (-3, 2, 2), energy=4, angle=0.3)
    world((0.2, 0.2, 0.2))
    ways = [("RANDOM_WALK", 0.1), ("RANDOM_WALK", 0.8), ("RANDOM_WALK_SKIN", 0.4), ("BURLEY", 0.3)]
    for (method, scale), nodes, _ in chart(ways, 32, "uv_sphere"):
        inside = {"Subsurface_Weight": 1, "Subsurface_Scale": scale, "Subsurface_Radius": (1, 0.5, 0.3)}
        nodes.surface(nodes("BsdfPrincipled", (0.7, 0.5, 0.4), subsurface_method=method, **inside))


def crumpled(kind, method, **options):
    """A solid that is diced to the camera, and displaced by up to a quarter."""
    made, nodes = material()
    nodes.surface(nodes("BsdfDiffuse", (0.6, 0.6, 0.6)))
    height = nodes("TexNoise", nodes("TexCoord", out="UV"), Scale=9, Detail=1)
    nodes.feed(nodes.output.inputs["Displacement"], nodes("Displacement", height, 0.5, 0.5))
    made.displacement_method = method
    solid = mesh(kind, made, **options)
    solid.modifiers.new("Finer", "SUBSURF").use_adaptive_subdivision = True
    return solid


def creased_and_displaced():
    from_the_front(32)
    light("SUN", energy=3)
    world((0.2, 0.2, 0.2))
    cube = assign(crumpled("cube", "BOTH", size=2.6, smooth=True), rotation_euler=(0.4, 0.3, 0.5))
    cube.data.attributes.new("crease_edge", "FLOAT", "EDGE").data.foreach_set("value", [1, 0.3, 0] * 4)


def flat_and_displaced():
    """Its points move along their smooth normals all the same."""
    from_the_front(32)
    light("SUN", energy=3)
    world((0.2, 0.2, 0.2))
    made, nodes = material()
    nodes.surface(nodes("BsdfDiffuse", (0.6, 0.6, 0.6)))
    nodes.feed(nodes.output.inputs["Displacement"], nodes("Displacement", nodes("TexNoise"), 0, 1.5))
    mesh("cube", assign(made, displacement_method="DISPLACEMENT"), size=1.6, rotation=(0.4, 0.3, 0.5))


def inside_a_displaced_solid():
    """Its faces are flat, its UVs have seams, and it is diced far more finely on one side."""
    from_the_front(16)
    assign(bpy.context.scene.camera.data, lens=12, clip_start=0.001)
    assign(bpy.context.scene.cycles, dicing_rate=3, offscreen_dicing_scale=10)
    world((1e4, 1e4, 1e4))
    crumpled("ico_sphere", "DISPLACEMENT", subdivisions=1, radius=3, location=(0.5, -5.5, 0))


def diced_beyond_memory():
    from_the_front(1)
    finer = crumpled("uv_sphere", "DISPLACEMENT").modifiers[0]
    assign(finer, adaptive_space="OBJECT", adaptive_object_edge_length=0.0001)
