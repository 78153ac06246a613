"""The nodes that bend normals or ask about the path, and the settings that shape paths."""

import bpy
from kit import assign, camera, chart, light, material, mesh, nodes_of, plain, world

WHITE, RED, GREEN, GOLD = (0.8, 0.8, 0.8), (0.8, 0.1, 0.1), (0.1, 0.7, 0.2), (0.9, 0.6, 0.2)


def settings(**properties):
    assign(bpy.context.scene.cycles, **properties)


def show(nodes, vector):
    """Emits a unit vector as a colour, and lights nothing."""
    glow = nodes("VectorMath", vector, (0.4, 0.4, 0.4), (0.5, 0.5, 0.5), operation="MULTIPLY_ADD")
    nodes.surface(nodes("Emission", glow, nodes("LightPath", out="Is Camera Ray")))


def noise(nodes, space="Object", out=0):
    return nodes("TexNoise", nodes("TexCoord", out=space), Scale=2, Detail=0, out=out)


def bump(nodes, space="Object", **named):
    return nodes("Bump", **{"Height": noise(nodes, space), "Distance": 0.4} | named)


def normal_map(nodes, strength, space):
    tilt = nodes("VectorMath", noise(nodes, out=1), (1, 1, 0.4), (0, 0, 0.7), operation="MULTIPLY_ADD")
    return nodes("NormalMap", strength, tilt, space=space)


def displaced(nodes, kind, space):
    offset = nodes(kind, noise(nodes, out=int(kind == "VectorDisplacement")), Scale=0.5, space=space)
    nodes.feed(nodes.output.inputs["Displacement"], offset)
    return nodes("NewGeometry", out="Normal")


NORMALS = [
    bump,
    lambda nodes: bump(nodes, "UV", invert=True, Strength=0.6),
    lambda nodes: bump(nodes, Normal=bump(nodes, "UV")),
    lambda nodes: bump(nodes, Height=nodes("SeparateXYZ", bump(nodes))),
    lambda nodes: bump(nodes, Filter_Width=3),
    lambda nodes: normal_map(nodes, 1.5, "TANGENT"),
    lambda nodes: normal_map(nodes, 0.5, "TANGENT"),
    lambda nodes: normal_map(nodes, 0.5, "OBJECT"),
    lambda nodes: normal_map(nodes, 1, "BLENDER_WORLD"),
    lambda nodes: displaced(nodes, "Displacement", "OBJECT"),
    lambda nodes: displaced(nodes, "VectorDisplacement", "TANGENT"),
    lambda nodes: displaced(nodes, "VectorDisplacement", "OBJECT"),
    lambda nodes: nodes("Fresnel", 1.1, bump(nodes, Distance=2)),
    lambda nodes: nodes("LayerWeight", 0.7, bump(nodes, Distance=2), out="Fresnel"),
    lambda nodes: nodes("LayerWeight", 0.8, bump(nodes), out="Facing"),
    lambda nodes: nodes("Normal", bump(nodes), out="Dot"),
]


def normals():
    """Each from the front, and then from behind."""
    items = [(make, side) for side in (1, -1) for make in NORMALS]
    for (make, side), nodes, tile in chart(items, pixels=12):
        show(nodes, make(nodes))
        assign(tile, rotation_euler=(0 if side > 0 else 3.14159265, 0, 0), scale=(1, 1, 2))


def traced_nodes():
    makers = [
        lambda nodes: nodes("AmbientOcclusion", GOLD, 1.5, samples=2),
        lambda nodes: nodes("AmbientOcclusion", WHITE, 1.5, samples=2, only_local=True),
        lambda nodes: nodes("AmbientOcclusion", WHITE, 0.8, samples=2, inside=True),
        lambda nodes: nodes("Bevel", 0.5, samples=2),
    ]
    for make, nodes, tile in chart(makers, pixels=32, kind="cube"):
        show(nodes, make(nodes))
        assign(tile, rotation_euler=(1.2, 0.5, 0.4), scale=(0.6, 0.6, 0.6)).data.shade_flat()
    mesh("plane", plain(WHITE), (1, -1, 0), size=6)
    settings(samples=16)


def yard():
    camera((0, -6, 3), (0, 0, 1), lens=45)
    world((0.3, 0.4, 0.5))
    light("SUN", energy=2, angle=0.1)
    mesh("plane", plain(WHITE), size=12)


def telling(*outputs, scale=1.0):
    """Matte, and glowing with three outputs of the Light Path node."""
    made, nodes = material()
    answers = nodes("CombineXYZ", *(nodes("LightPath", out=output) for output in outputs))
    nodes.surface(nodes("AddShader", nodes("Emission", answers, scale), nodes("BsdfDiffuse", (0.2, 0.2, 0.2))))
    return made


def ray_kinds():
    """Things that tell what sees them: the camera, the floor, a mirror, and a pane that casts a red shadow."""
    yard()
    mesh("cube", telling("Is Camera Ray", "Is Singular Ray", "Is Transmission Ray"), (-1.4, 0, 0.6), size=1.2)
    mesh("cube", telling("Is Diffuse Ray", "Ray Depth", "Glossy Depth", scale=0.5), (0, 0.5, 0.6), size=1.2)
    mesh("cube", telling("Ray Length", "Transmission Depth", "Is Reflection Ray", scale=0.1), (1.4, 0, 0.6), size=1.2)
    mesh("plane", plain(WHITE, "BsdfAnisotropic", Roughness=0), (0, 2, 2), size=4, rotation=(1.9, 0, 0))
    pane, nodes = material()
    glass, tint = nodes("BsdfRefraction", WHITE, 0, 1.05), nodes("BsdfTransparent", RED)
    nodes.surface(nodes("MixShader", nodes("LightPath", out="Is Shadow Ray"), glass, tint))
    mesh("plane", pane, (-0.5, -1.6, 1), size=1.6, rotation=(1.2, 0, 0))
    settings(caustics_reflective=False)


def falloff():
    camera((0, 0, 9), (0, 0, 0))
    mesh("plane", plain(WHITE), size=12)
    for x, output, color in ((-2, "Linear", RED), (0, "Constant", GREEN), (2, "Quadratic", (0.1, 0.1, 0.9))):
        nodes = nodes_of(light("POINT", (x, 0, 1.5), energy=30).data, "Light")
        nodes.surface(nodes("Emission", color, nodes("LightFalloff", 1, 1.5, out=output)))


def panes():
    """A stair of transparent sheets, with more steps than a path or a shadow ray may pass."""
    camera((0, 0, 9), (0, 0, 0))
    world((0.5, 0.5, 0.5))
    light("SUN", (0, -1, 5), energy=2)
    mesh("plane", plain(RED), (0, -4, 0), size=8)
    for step in range(5):
        mesh("plane", plain((0.9, 0.8, 0.7), "BsdfTransparent"), (step + 1.5, 0, 1 + step / 10), size=8)
    settings(transparent_max_bounces=3, samples=16)


def room():
    camera((0, -1.9, 0), (0, 0, -0.3), lens=18)
    mesh("cube", plain(WHITE), size=4)
    light("POINT", (1, 0, 1.2), energy=300, shadow_soft_size=0.2)
    mesh("uv_sphere", plain((1, 1, 1), "BsdfGlass", Roughness=0), (0.7, 0.5, -1), radius=0.7, smooth=True)
    mesh("cube", plain(GOLD, "BsdfAnisotropic", Roughness=0.1), (-0.9, 1, -1.2), size=1.4, rotation=(0, 0, 0.6))


def limits():
    room()
    settings(
        diffuse_bounces=0,
        glossy_bounces=1,
        transmission_bounces=2,
        caustics_reflective=False,
        caustics_refractive=False,
    )


def clamps():
    room()
    settings(sample_clamp_direct=2, sample_clamp_indirect=0.5, blur_glossy=2, max_bounces=4, samples=64)


def transparent_film():
    """Clear glass, a half-held-out shader, and a half-transparent holdout before a cube."""
    camera((0, -7, 0), (0, 0, 0))
    world((0.6, 0.6, 0.6))
    half_held, nodes = material()
    nodes.surface(nodes("MixShader", 0.4, nodes("Holdout"), nodes("BsdfDiffuse", GREEN)))
    mesh("uv_sphere", half_held, (-1.2, 0, 1.2))
    mesh("uv_sphere", plain(WHITE, "BsdfGlass", Roughness=0.05), (1.2, 0, 1.2), smooth=True)
    mesh("uv_sphere", plain(RED, "BsdfPrincipled", Alpha=0.3), (-1.2, 0, -1.2)).is_holdout = True
    mesh("uv_sphere", plain(GOLD, "BsdfTransparent"), (1.2, 0, -1.2))
    mesh("cube", plain(RED), (0, 3, 0), size=3)
    bpy.context.scene.render.film_transparent = True
    settings(film_transparent_glass=True)


def veil():
    """A sheet with an alpha of a quarter at a depth of 9, over a floor at 10."""
    for _, nodes, tile in chart(["veil"]):
        nodes.surface(nodes("MixShader", 0.25, nodes("BsdfTransparent", (1, 1, 1)), nodes("BsdfDiffuse", (1, 0, 0))))
        tile.location.z = 1
    mesh("plane", plain((0, 1, 0)), size=4)
    world(WHITE)


def skylight():
    """A room that is lit through a pane which only shadow rays pass, so each sample's weight shows in the picture."""
    camera((0, -1.9, 0), (0, 0, -1), lens=18)
    pane, nodes = material()
    nodes.surface(
        nodes("MixShader", nodes("LightPath", out="Is Shadow Ray"), None, nodes("BsdfTransparent", (1, 1, 1)))
    )
    mesh("cube", plain(WHITE), size=4)
    mesh("plane", pane, (0, 0, 1.6), size=3.9)
    light("AREA", (0, 0, 1.9), energy=200, size=3)
    settings(sample_clamp_indirect=1, samples=64)
