"""Building Blender scenes in a few lines each: node trees, materials and objects. It needs `bpy`."""

from __future__ import annotations

from typing import Any

import bpy
from mathutils import Vector

Triple = tuple[float, float, float]


def configure(target: Any, **properties: Any) -> Any:
    for name, value in properties.items():
        setattr(target, name, value)
    return target


class Nodes:
    """Adds nodes to a tree. `nodes.TexNoise(Scale=3, noise_type="FBM")` sets an input and a property.

    A node stands for its first output. Underscores in an input's name stand for spaces.
    """

    def __init__(self, tree: Any, family: str = "Shader") -> None:
        self.tree, self.family = tree, family

    def __getattr__(self, kind: str) -> Any:
        return lambda *inputs, **named: self.add(kind if "Node" in kind else f"{self.family}Node{kind}", inputs, named)

    def add(self, kind: str, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
        node = self.tree.nodes.new(kind)
        node.location = (200 * len(self.tree.nodes), 0)
        # Properties decide which inputs there are.
        configure(node, **{name: value for name, value in named.items() if name.islower()})
        sockets = [socket for socket in node.inputs if socket.enabled]
        by_name = {socket.name.replace(" ", "_"): socket for socket in reversed(sockets)}
        for socket, value in zip(sockets, inputs, strict=False):
            self.feed(socket, value)
        for name, value in named.items():
            if not name.islower():
                self.feed(by_name[name], value)
        return node

    def feed(self, socket: Any, value: Any) -> None:
        if isinstance(value, bpy.types.Node):
            value = next(output for output in value.outputs if output.enabled)
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = (*value, 1) if socket.type == "RGBA" else value

    def ramp(self, place: Any, stops: dict[float, Triple]) -> Any:
        node = self.ValToRGB(place)
        elements = node.color_ramp.elements
        for index, (position, color) in enumerate(stops.items()):
            configure(elements[index] if index < 2 else elements.new(position), position=position, color=(*color, 1))
        return node


def shaded(owner: Any) -> Nodes:
    """The emptied tree of a material, a light or a world."""
    if owner.node_tree is None:
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return Nodes(owner.node_tree)


def material(name: str) -> tuple[Any, Nodes]:
    made = bpy.data.materials.new(name)
    return made, shaded(made)


def place(name: str, data: Any, at: Triple = (0, 0, 0), facing: Triple | None = None, **properties: Any) -> Any:
    made = configure(bpy.data.objects.new(name, data), location=at, **properties)
    if facing is not None:
        made.rotation_euler = (Vector(at) - Vector(facing)).to_track_quat("Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(made)
    return made


def primitive(name: str, kind: str, paint: Any, smooth: bool = True, **arguments: Any) -> Any:
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**arguments)
    made = configure(bpy.context.object, name=name)
    made.data.materials.append(paint)
    if smooth:
        made.data.shade_smooth()
    return made


def save(path: str) -> None:
    """Small, and with no copy of the file that was there."""
    configure(bpy.context.preferences.filepaths, save_version=0, file_preview_type="NONE")
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True)
