"""Builds the scenes of the tests that need Blender, and renders them with Cycles.

    python kit.py AREA NAME SHOT.blend [CYCLES.exr]

It calls the function NAME of AREA.py on an empty scene and saves the result. A scene starts at 64 by 64 pixels and 32
samples, with one frame, a black world, a box filter, no camera, and nothing that trades the truth for less noise.
"""

import importlib
import math
import os
import sys
from pathlib import Path

import bpy
from mathutils import Vector


def assign(target, **properties):
    for name, value in properties.items():
        setattr(target, name, value)
    return target


def reset():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.filepaths.save_version = 0
    scene = assign(bpy.context.scene, frame_end=1)
    assign(scene.render, engine="CYCLES", resolution_x=64, resolution_y=64, dither_intensity=0)
    assign(scene.cycles, samples=32, use_adaptive_sampling=False, use_denoising=False, pixel_filter_type="BOX")
    assign(scene.cycles, sample_clamp_indirect=0, blur_glossy=0)
    scene.view_settings.view_transform = "Standard"
    world((0, 0, 0))


def beside(name):
    """The path of a file next to the .blend."""
    return str(Path(bpy.data.filepath).with_name(name))


class Nodes:
    """Writes a node tree. `nodes("Math", 1, 2, operation="POWER")` adds a node, and gives its first output."""

    def __init__(self, tree, output=None):
        self.tree = tree
        if output:
            tree.nodes.clear()
            self.output = tree.nodes.new(f"ShaderNodeOutput{output}")

    def __call__(self, kind, *inputs, out=0, **named):
        return socket(self.node(kind, *inputs, **named).outputs, out)

    def node(self, kind, *inputs, **named):
        """Lower-case names are properties. The others are inputs, with `_` for a space. An input of None stays."""
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        assign(node, **{name: value for name, value in named.items() if name[0].islower()})
        by_name = [(name, value) for name, value in named.items() if name[0].isupper()]
        for key, value in [*enumerate(inputs), *by_name]:
            self.feed(socket(node.inputs, key), value)
        return node

    def feed(self, target, value):
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, target)
        elif value is not None:
            target.default_value = (*value, 1)[:4] if target.type == "RGBA" else value

    def surface(self, closure):
        self.feed(self.output.inputs["Surface"], closure)

    def emit(self, color):
        self.surface(self("Emission", color))


def socket(sockets, key):
    """By its place among those that are in use, or by its identifier or name."""
    enabled = [it for it in sockets if it.enabled]
    if isinstance(key, int):
        return enabled[key]
    return next(it for it in enabled if {key, key.replace("_", " ")} & {it.identifier, it.name})


def nodes_of(owner, output):
    if owner.node_tree is None:
        owner.use_nodes = True
    return Nodes(owner.node_tree, output)


def material(name="Material"):
    """A material with nothing but its output, and its nodes."""
    made = bpy.data.materials.new(name)
    return made, nodes_of(made, "Material")


def plain(color, kind="BsdfDiffuse", name="Material", **named):
    made, nodes = material(name)
    nodes.surface(nodes(kind, color, **named))
    return made


def world(color=None):
    """Replaces the world, and gives its nodes."""
    bpy.context.scene.world = bpy.data.worlds.new("World")
    nodes = nodes_of(bpy.context.scene.world, "World")
    if color is not None:
        nodes.surface(nodes("Background", color))
    return nodes


def add(name, data, location=(0, 0, 0), look_at=None, **properties):
    made = assign(bpy.data.objects.new(name, data), location=location, **properties)
    if look_at is not None:
        made.rotation_euler = (Vector(look_at) - made.location).to_track_quat("-Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(made)
    return made


def mesh(kind, surface=None, location=(0, 0, 0), smooth=False, **options):
    """One of Blender's primitives, such as `plane`, `cube`, `uv_sphere` or `monkey`."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, **options)
    made = bpy.context.object
    if surface:
        made.data.materials.append(surface)
    if smooth:
        made.data.shade_smooth()
    return made


def camera(location=(0, -6, 3), look_at=(0, 0, 0.5), name="Camera", **properties):
    bpy.context.scene.camera = add(name, assign(bpy.data.cameras.new(name), **properties), location, look_at)
    return bpy.context.scene.camera


def light(kind, location=(2, -2, 4), look_at=(0, 0, 0), name="Light", **properties):
    return add(name, assign(bpy.data.lights.new(name, kind), **properties), location, look_at)


def image(name, width, height, texel):
    """A PNG beside the .blend. `texel(x, y)` gives its RGB, from the bottom left."""
    made = bpy.data.images.new(name, width, height)
    made.pixels = [value for y in range(height) for x in range(width) for value in (*texel(x, y), 1)[:4]]
    made.save(filepath=beside(name))
    bpy.data.images.remove(made)
    return bpy.data.images.load(beside(name))


def chart(items, pixels=16, kind="plane"):
    """A square grid in reading order, seen from straight above. Yields each item with its tile's nodes and object."""
    items = list(items)
    side = math.ceil(math.sqrt(len(items)))
    assign(bpy.context.scene.render, resolution_x=side * pixels, resolution_y=side * pixels)
    lens = assign(bpy.data.cameras.new("Camera"), type="ORTHO", ortho_scale=2 * side)
    bpy.context.scene.camera = add("Camera", lens, (side - 1, 1 - side, 10))
    for index, item in enumerate(items):
        surface, nodes = material(f"Tile {index}")
        tile = mesh(kind, surface, (2 * (index % side), -2 * (index // side), 0), smooth=kind != "plane")
        yield item, nodes, tile


def render_with_cycles(path):
    """The current frame as linear RGBA."""
    render = assign(bpy.context.scene.render, use_compositing=False, use_sequencer=False)
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "IMAGE"
    assign(render.image_settings, file_format="OPEN_EXR", color_mode="RGBA", color_depth="32", exr_codec="ZIP")
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(path)


def main(area, name, path, reference=None):
    reset()
    bpy.ops.wm.save_as_mainfile(filepath=path)
    getattr(importlib.import_module(area), name)()
    bpy.ops.file.make_paths_relative()
    bpy.ops.wm.save_mainfile()
    print(f"\nframe {bpy.context.scene.frame_current}", file=sys.stderr, flush=True)
    if reference:
        render_with_cycles(reference)
    # Blender may hang or crash while it frees a scene.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
