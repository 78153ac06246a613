"""The nodes that bend normals or ask about the path, and the settings that shape paths."""

import bpy
from kit import Nodes, add, assign, camera, chart, light, material, mesh, nodes_of, plain, world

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
    # A small sun would give fireflies behind the pane.
    bpy.data.lights["Light"].angle = 1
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


def fast_gi(method="REPLACE"):
    """In a closed room, so that the world is seen only by rays that are cut short."""
    room()
    world((0.2, 0.5, 1))
    bpy.data.lights[0].energy = 40
    assign(bpy.context.scene.world.light_settings, ao_factor=0.7, distance=1.2)
    settings(use_fast_gi=True, fast_gi_method=method, max_bounces=3, sample_clamp_indirect=5)


def added_fast_gi():
    fast_gi("ADD")


def portal():
    """Its pane passes shadow rays and refracts the others, so the room is as bright as the portal's samples make it."""
    camera((0, -1.9, 0), (0, 0, -0.5), lens=18)
    world((0.3, 0.3, 0.4))
    pane, nodes = material()
    glass, clear = nodes("BsdfGlass", (1, 1, 1), 0, 1.01), nodes("BsdfTransparent", (1, 1, 1))
    nodes.surface(nodes("MixShader", nodes("LightPath", out="Is Shadow Ray"), glass, clear))
    walls = mesh("cube", plain(WHITE), size=4).data
    walls.materials.append(pane)
    walls.polygons[5].material_index = 1
    for x, shape in ((-1, "RECTANGLE"), (1, "ELLIPSE")):
        light("AREA", (x, 0, 2.01), None, shape=shape, size=2, size_y=4).data.cycles.is_portal = True
    settings(max_bounces=2)


def opaque_shadow():
    """Seen through a spot light."""
    yard()
    mesh("plane", assign(plain(RED, "BsdfPrincipled", Alpha=0.2), use_transparent_shadow=False), (0, 0, 1.2), size=3)
    bpy.context.scene.camera = light("SPOT", (-4, -4, 3), energy=100)


def normals_that_face_away():
    """All upwards, as for foliage, and all inwards. The third of each is a mirrored instance."""
    yard()
    for z, turned in ((0.6, lambda normal: -normal), (1.9, lambda _: (0, 0, 1))):
        for x, kind in ((-1.5, "BsdfDiffuse"), (0, "BsdfPrincipled")):
            ball = mesh("uv_sphere", plain(GOLD, kind), (x, 0, z), True, radius=0.65, segments=8, ring_count=5).data
            ball.normals_split_custom_set_from_vertices([turned(vertex.normal) for vertex in ball.vertices])
        add("Mirrored", ball, (1.5, 0, z), scale=(-1, 1, 1))
    for ball in bpy.data.objects:
        ball.shadow_terminator_geometry_offset = 0


def faces_in_one_plane():
    """Two boxes whose fronts overlap, two whose fronts are a tenth of a millimetre apart, and a doubled ball."""
    yard()
    for _ in range(2):
        mesh("uv_sphere", plain(GOLD), (0, -1.8, 0.6), radius=0.6)
    for x, gap in ((-1.2, 0), (1.2, 1e-4)):
        mesh("cube", plain(GOLD), (x - 0.2, 0, 1))
        mesh("cube", plain(GOLD), (x + 0.2, gap, 1.25)).scale.x = 0.5


def left_out_nodes():
    """Cycles makes no link from a node that it lacks, so the socket has its own value."""
    makers = [
        lambda nodes: nodes("ShaderToRGB", nodes("BsdfDiffuse", RED)),
        lambda nodes: nodes("Math", nodes("ShaderToRGB", nodes("BsdfDiffuse", RED), out=1), 0.2),
        lambda nodes: nodes("Attribute", attribute_name="UVMap.tangent"),
        lambda nodes: nodes("Attribute", attribute_name="N"),
    ]
    for make, nodes, _ in chart(makers, pixels=8):
        nodes.emit(make(nodes))


def loose_ends():
    """A group's vectors and a reroute that nothing feeds."""
    for (kind, name), nodes, _ in chart([("TexChecker", "Vector"), ("Fresnel", "Normal"), (None, None)], pixels=8):
        if kind is None:
            nodes.emit(nodes("NodeReroute"))
            continue
        group = bpy.data.node_groups.new(kind, "ShaderNodeTree")
        group.interface.new_socket("In", socket_type="NodeSocketVector")
        group.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketColor")
        inner = Nodes(group)
        inner.node("NodeGroupOutput", inner(kind, **{name: inner("NodeGroupInput")}))
        nodes.emit(nodes("Group", (0.9, 0.1, 0.3), node_tree=group))
