"""Objects, their meshes and their motion, and the nodes that ask about them."""

import random
from itertools import product

import bpy
from kit import add, assign, camera, chart, light, material, mesh, nodes_of, plain, world


def show(nodes, value, scale=0.4):
    """Signed values, about a grey."""
    nodes.emit(nodes("VectorMath", value, (scale,) * 3, (0.6,) * 3, operation="MULTIPLY_ADD"))


def figures(items, pixels=20):
    """Each is turned and stretched, and every other one is mirrored."""
    bpy.context.scene.cycles.samples = 64
    for index, (item, nodes, figure) in enumerate(chart(items, pixels, "ico_sphere")):
        assign(figure, scale=(1.3 if index % 2 else -1.3, 1.1, 0.8), rotation_euler=(0.3, 0.2 * index, 0.5))
        yield item, nodes, figure


def coordinates():
    asked = [("TexCoord", out, {}) for out in ("Generated", "Normal", "UV", "Object", "Camera", "Window", "Reflection")]
    asked += [("NewGeometry", out, {}) for out in ("Position", "Normal", "Tangent", "True Normal", "Parametric")]
    asked += [("Tangent", 0, {"axis": axis}) for axis in "XY"] + [("Tangent", 0, {"direction_type": "UV_MAP"})] * 2
    asked += [("CameraData", "View Vector", {}), ("ObjectInfo", "Location", {})]
    asked += [("TexCoord", "Object", {"object": add("Other", None, (1, -2, 0), scale=(3, 4, 2))})]
    routes = product(("POINT", "VECTOR", "NORMAL"), (("OBJECT", "CAMERA"), ("WORLD", "OBJECT")))
    asked += [
        ("VectorTransform", 0, {"vector_type": kind, "convert_from": a, "convert_to": b}) for kind, (a, b) in routes
    ]
    for (kind, out, named), nodes, _ in figures(asked):
        inputs = [nodes("TexCoord", out="Normal")] if kind == "VectorTransform" else []
        is_large = out in ("Camera", "Position", "Location") or named.get("vector_type") == "POINT" or "object" in named
        show(nodes, nodes(kind, *inputs, out=out, **named), 0.05 if is_large else 0.4)


def attributes():
    """What a mesh stores, what Cycles works out of it, and what its object says."""
    stored = [
        ("FLOAT", "POINT"),
        ("FLOAT", "EDGE"),
        ("FLOAT2", "CORNER"),
        ("FLOAT_VECTOR", "FACE"),
        ("BYTE_COLOR", "CORNER"),
    ]
    fields = {"FLOAT": ("value", 1), "FLOAT2": ("vector", 2), "FLOAT_VECTOR": ("vector", 3), "BYTE_COLOR": ("color", 4)}
    others = ["Pointiness", "islands", "creased islands", "wire", "wire in pixels", "property", "layer", "absent"]
    others += ["Tür", "deformed", "custom normals"]
    dice = random.Random(1)
    for item, nodes, figure in figures(stored + others):
        if item in stored:
            (field, width), data = fields[item[0]], figure.data.attributes.new("paint", *item).data
            data.foreach_set(field, [dice.uniform(0.2, 1) for _ in range(width * len(data))])
            nodes.emit(nodes("Attribute", attribute_name="paint", out="Fac" if item[0] == "FLOAT2" else "Color"))
        elif item == "Pointiness":
            figure.modifiers.new("Seams", "EDGE_SPLIT").split_angle = 0.33
            for vertex in figure.data.vertices:
                vertex.co *= dice.uniform(0.8, 1.1)
            show(nodes, nodes("Math", nodes("NewGeometry", out=item), 0.55, operation="SUBTRACT"), 6)
        elif "islands" in item:
            for edge in figure.data.edges:
                edge.use_edge_sharp = dice.random() < 0.7
            if item == "islands":
                figure.modifiers.new("Seams", "EDGE_SPLIT").use_edge_angle = False
            show(nodes, nodes("NewGeometry", out="Random Per Island"))
        elif "wire" in item:
            show(nodes, nodes("Wireframe", 0.15 if item == "wire" else 2, use_pixel_size=item != "wire"), 0.2)
        elif item in ("property", "layer", "absent"):
            figure["tint"], bpy.context.view_layer["tint"] = (0.9, 0.5, 0.1), (0.1, 0.4, 0.9)
            kind = {"property": "OBJECT", "layer": "VIEW_LAYER", "absent": "GEOMETRY"}[item]
            show(nodes, nodes("Attribute", attribute_type=kind, attribute_name="tint"))
        elif item == "Tür":
            figure.name = item
            show(nodes, nodes("ObjectInfo", out="Random"), 2)
        elif item == "deformed":
            figure.modifiers.new("Twist", "SIMPLE_DEFORM").angle = 2
            nodes.emit(nodes("TexCoord", out="Generated"))
        else:
            figure.data.normals_split_custom_set_from_vertices(
                [(v.co.x, 0.3 * v.co.y, v.co.z) for v in figure.data.vertices]
            )
            show(nodes, nodes("NewGeometry", out="Normal"))


def instances():
    """Copies by particles, by faces and by a collection, which show what they take from their instancers."""
    bpy.context.scene.cycles.samples = 64
    asked = [("ParticleInfo", out, {}) for out in ("Random", "Size", "Location")]
    asked += [("TexCoord", out, {"from_instancer": True}) for out in ("Generated", "UV")]
    asked += [("ObjectInfo", out, {}) for out in ("Random", "Color", "Object Index")]
    asked += [("Attribute", "Color", {"attribute_type": "INSTANCER", "attribute_name": "tint"})]
    for (kind, out, named), nodes, tile in chart(asked, 32):
        show(nodes, nodes(kind, out=out, **named), 0.1 if out == "Location" else 0.4)
        model = assign(mesh("cube", tile.active_material, (0, 0, 30), size=1), pass_index=1, color=(1, 0, 0, 1))
        assign(tile, color=(0, 1, 0.5, 1), pass_index=2, show_instancer_for_render=False)
        tile["tint"] = (0.9, -0.5, 0.1)
        if kind == "ParticleInfo" or out == "Random":
            particles = tile.modifiers.new("Dust", "PARTICLE_SYSTEM").particle_system.settings
            assign(particles, count=9, frame_start=1, frame_end=1, physics_type="NO", render_type="OBJECT")
            assign(particles, instance_object=model, particle_size=0.8, size_random=0.5)
        elif kind == "TexCoord":
            assign(tile.modifiers.new("Faces", "SUBSURF"), subdivision_type="SIMPLE", render_levels=1)
            tile.instance_type, model.parent, model.location = "FACES", tile, (0, 0, 0)
        else:
            group = bpy.data.collections.new("Group")
            assign(group, instance_offset=model.location).objects.link(model)
            holder = add("Holder", None, tile.location, instance_type="COLLECTION", instance_collection=group)
            assign(holder, color=tile.color, pass_index=2, scale=(-1.8, 1.8, 1))["tint"] = tile["tint"]


def sky_and_lamp():
    """Each band of the sky shows another coordinate, and the lamp casts its own."""
    nodes, value = world(), (0, 0, 0)
    across = nodes("SeparateXYZ", nodes("TexCoord", out="Window"))
    for band, out in enumerate(("Generated", "Normal", "Object", "Camera", "Window", "Reflection")):
        is_here = nodes("Math", across, band / 6, operation="GREATER_THAN")
        value = nodes("Mix", is_here, value, nodes("TexCoord", out=out), data_type="VECTOR")
    show(nodes, value)
    camera((1, -6, 1.5), (0, 0, 1), lens=24)
    mesh("plane", plain((0.8, 0.8, 0.8)), size=7)
    nodes = nodes_of(light("POINT", (0.5, -1, 2), (2, 1, 0), energy=500, shadow_soft_size=0).data, "Light")
    show(nodes, nodes("TexCoord", out="Normal"), 0.55)


def surfaces():
    """Slots that are empty or missing, a mesh that is partly flat, and objects that are mirrored or squashed."""
    world((0.2, 0.2, 0.3))
    camera()
    light("SUN", energy=3)
    mesh("plane", None, size=8)
    ball = mesh("uv_sphere", plain((0.8, 0.2, 0.1)), (-1, 0, 1), smooth=True, segments=12, ring_count=8)
    ball.data.materials.append(None)
    ball.data.materials.append(plain((0.1, 0.3, 0.8)))
    for face in ball.data.polygons:
        face.material_index, face.use_smooth = int(2 * face.center.z + 2), face.center.x > 0
    assign(mesh("monkey", plain((0.2, 0.7, 0.2)), (1.2, 0.5, 1), smooth=True), scale=(-1, 1, 1))
    assign(mesh("plane", plain((0.8, 0.7, 0.1)), (0.8, -1.5, 0.3)), scale=(0.7, 0.5, 0), rotation_euler=(0.3, 0, 0.4))


def assemblies():
    """Moving copies of a mesh with three materials, of which one glows, beside a copy that has another."""
    world((0.05, 0.05, 0.05))
    camera()
    mesh("plane", plain((0.7, 0.7, 0.7)), size=8)
    tinted, nodes = material()
    nodes.surface(nodes("BsdfDiffuse", nodes("TexCoord", out="Generated")))
    glowing, nodes = material()
    nodes.surface(nodes("Emission", nodes("ObjectInfo", out="Color"), 3))
    for row, kind in enumerate(("monkey", "ico_sphere")):
        model = mesh(kind, plain((0.8, 0.2, 0.1)), (0, 0, 30), smooth=True)
        model.data.materials.append(glowing)
        model.data.materials.append(tinted)
        for face in model.data.polygons:
            face.material_index = 1 + (face.center.x > 0) if face.center.z < 0.2 else 0
        for index, x in enumerate((-1.5, 0, 1.5)):
            copy = add("Copy", model.data, scale=(0.6 if index else -0.6, 0.6, 0.6), color=(1, index / 2, row, 1))
            key(copy, "location", {1: (x, 2 * row - 1, 0.7 + row), 2: (x, 0, 0)})
        key(model, "location", {1: (0, 0, 30), 2: (0, 0, 31)})
    assign(copy.material_slots[0], link="OBJECT", material=plain((0.1, 0.7, 0.2)))


def key(owner, path, values):
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def motion():
    """A propeller, a patterned mover, a shape key, and instances that a moving parent carries."""
    scene = assign(bpy.context.scene, frame_end=3, frame_current=2)
    assign(scene.render, use_motion_blur=True, motion_blur_shutter=1)
    scene.cycles.samples = 64
    world((0.1, 0.1, 0.1))
    key(camera((0, 0, 6), (0, 0, 0)), "location", {1: (-0.1, 0, 6), 3: (0.1, 0, 6)})
    white = plain((1, 1, 1), "Emission")
    blade = assign(mesh("plane", white, (-1, 1, 0)), scale=(1, 0.2, 1))
    key(blade, "rotation_euler", {1: (0, 0, -2), 3: (0, 0, 2)})
    patterned, nodes = material()
    # Cycles keeps light that is below zero, and our sums have no sign.
    show(nodes, nodes("TexCoord", out="Object"), 0.28)
    key(mesh("plane", patterned, size=1.4), "location", {1: (0.4, 1, 0), 3: (1.8, 1.2, 0)})
    sheet = mesh("plane", patterned, (-1, -1, 0), size=1)
    sheet.shape_key_add()
    stretched = sheet.shape_key_add()
    stretched.data[0].co.x -= 1.5
    stretched.data[3].co.y += 1
    key(stretched, "value", {1: 0, 3: 1})
    carrier = assign(mesh("plane", size=1), instance_type="VERTS", show_instancer_for_render=False)
    mesh("plane", white, size=0.5).parent = carrier
    key(carrier, "location", {1: (1, -1.6, 0), 3: (1, -0.5, 0)})
