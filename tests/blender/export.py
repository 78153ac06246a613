"""Data that the exporter has to go out of its way for, one kind to a tile."""

import bpy
import kit
from exporting import geometry_nodes, node


def vertex_group(nodes, tile):
    tile.vertex_groups.new(name="weight").add([0, 3], 0.8, "REPLACE")
    return nodes("Attribute", attribute_name="weight")


def edge_attribute(nodes, tile):
    tile.data.attributes.new("wear", "FLOAT", "EDGE").data.foreach_set("value", [0.1, 0.9, 0.3, 0.5])
    return nodes("Attribute", attribute_name="wear")


def integer_attribute(nodes, tile):
    tile.data.attributes.new("count", "INT8", "FACE").data[0].value = 2
    return nodes("Attribute", attribute_name="count")


def generated_before_deformation(nodes, tile):
    kit.assign(tile.modifiers.new("taper", "SIMPLE_DEFORM"), deform_method="TAPER", factor=-0.5)
    tile.scale = (0.75, 0.75, 0.75)
    return nodes("TexCoord", out="Generated")


def _normal(nodes, tile):
    tile.data.vertices[0].co.z = 1.5
    tile.modifiers.new("faces", "SUBSURF").subdivision_type = "SIMPLE"
    tile.modifiers["faces"].levels = 1
    bpy.ops.object.modifier_apply(modifier="faces")
    tile.data.shade_smooth()
    return nodes("VectorMath", nodes("NewGeometry", out="Normal"), operation="ABSOLUTE")


def sharp_face(nodes, tile):
    normal = _normal(nodes, tile)
    tile.data.polygons[0].use_smooth = False
    return normal


def custom_normals(nodes, tile):
    normal = _normal(nodes, tile)
    tile.data.shade_flat()
    tile.data.normals_split_custom_set_from_vertices([(0.6, 0, 0.8)] * len(tile.data.vertices))
    return normal


def instance_attribute(nodes, tile):
    tree, given, result = geometry_nodes(tile)
    instance = node(tree, "GeometryNodeGeometryToInstance")
    store = node(tree, "GeometryNodeStoreNamedAttribute", domain="INSTANCE", data_type="FLOAT_VECTOR")
    store.inputs["Name"].default_value, store.inputs["Value"].default_value = "tint", (0.2, 0.7, 0.4)
    for source, target in ((given, instance.inputs[0]), (instance.outputs[0], store.inputs[0])):
        tree.links.new(source, target)
    tree.links.new(store.outputs[0], result)
    return nodes("Attribute", attribute_type="INSTANCER", attribute_name="tint")


def _picture(name):
    return kit.image(name, 4, 4, lambda x, y: (0.2 + x / 5, 0.2 + y / 5, 0.5))


def other_color_space(nodes, _):
    image = _picture("wide.png")
    image.colorspace_settings.name = "Display P3"
    return nodes("TexImage", image=image)


def packed_image(nodes, _):
    image = _picture("packed.png")
    image.pack()
    return nodes("TexImage", image=image)


def generated_floats(nodes, _):
    image = kit.assign(bpy.data.images.new("floats", 4, 4, float_buffer=True), generated_color=(0.3, 0.6, 0.1, 1))
    return nodes("TexImage", image=image)


def sequence(nodes, _):
    _picture("step_08.png")
    image = kit.assign(kit.image("step_01.png", 1, 1, lambda *_: (1, 0, 0)), source="SEQUENCE")
    texture = nodes.node("TexImage", image=image)
    kit.assign(texture.image_user, frame_duration=1, frame_offset=7)
    return texture.outputs[0]


def repeat_zone(nodes, _):
    if bpy.app.version < (5, 0):
        return nodes("Value")
    start, end = nodes.node("GeometryNodeRepeatInput"), nodes.node("GeometryNodeRepeatOutput")
    start.pair_with_output(end)
    end.repeat_items.new("FLOAT", "sum")
    start.inputs["Iterations"].default_value = 3
    nodes.feed(end.inputs["sum"], nodes("Math", start.outputs["sum"], 0.2))
    return end.outputs["sum"]


def edit_mode(nodes, _):
    bpy.ops.object.mode_set(mode="EDIT")
    return nodes("TexCoord", out="UV")


def data_that_is_hard_to_reach():
    meshes = [vertex_group, edge_attribute, integer_attribute, generated_before_deformation, sharp_face, custom_normals]
    images = [other_color_space, packed_image, generated_floats, sequence]
    for color, nodes, tile in kit.chart([*meshes, instance_attribute, *images, repeat_zone, edit_mode]):
        nodes.emit(color(nodes, tile))
