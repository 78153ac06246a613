"""Drives the exporter as tilefarm does, and reads what it wrote."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np

EXPORTER = Path(__file__).resolve().parents[2] / "exporters" / "export_blend.py"
TYPES = {"u8": np.uint8, "u32": np.uint32, "i32": np.int32, "f32": np.float32}


class Child:
    def __init__(self):
        self.socket, theirs = socket.socketpair()
        self.process = subprocess.Popen([sys.executable, EXPORTER], stdin=theirs, stdout=subprocess.DEVNULL)
        theirs.close()
        self.lines = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        self.process.wait()

    def hang_up(self):
        self.lines.close()
        self.socket.close()

    def send(self, request, **fields):
        self.socket.sendall(json.dumps({"request": request, **fields}, default=str).encode() + b"\n")

    def answer(self):
        return next(event for event in map(json.loads, self.lines) if event["event"] not in ("ready", "progress"))

    def open(self, source, folder=None, replace=False, **options):
        self.send("open", source=source, folder=folder, replace=replace, options=options)
        return self.answer()

    def frame(self, frame):
        self.send("frame", frame=frame)
        answer = self.answer()
        assert answer["event"] == "exported", answer
        return answer


class Frame(dict):
    def __init__(self, folder, frame):
        super().__init__(json.loads((folder / "frames" / f"{frame}.json").read_bytes()))
        self.folder = folder
        self.update({key: json.loads(self.read(array).tobytes()) for key, array in self["sections"].items()})

    def read(self, array):
        pack, offsets = next(pack for pack in self["packs"].items() if array["hash"] in pack[1])
        path, count = self.folder / "packs" / f"{pack}.pack", array["count"] * array["width"]
        values = np.fromfile(path, TYPES[array["type"]], count, offset=offsets[array["hash"]])
        return values.reshape(-1, array["width"])

    def named(self, section, name):
        return next(item for item in self[section] if item["name"] == name)

    def prototype(self, name):
        return next(it for it in self["prototypes"] if self["objects"][it["object"]]["name"] == name)

    def mesh(self, name):
        return self["meshes"][self.prototype(name)["mesh"]]

    def rows(self, name):
        owners = [self["objects"][it["object"]]["name"] for it in self["prototypes"]]
        return np.flatnonzero([owners[it] == name for it in self.read(self["instances"]["prototype"])[:, 0]])


def export(source, frames, **options):
    """Returns the header and the frames."""
    folder = source.with_suffix(".tfscene")
    with Child() as child:
        opened = child.open(source, folder, replace=True, **options)
        assert opened["event"] == "opened", opened
        for frame in frames:
            child.frame(frame)
    return opened["header"], [Frame(folder, frame) for frame in frames]


def new_scene():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.camera = add("camera", bpy.data.cameras.new("camera"))
    return scene


def add(name, data=None):
    made = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(made)
    return made


def square(name):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [], [(0, 1, 2, 3)])
    return add(name, mesh)


def key(holder, name, values):
    for frame, value in values.items():
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)


def node(tree, kind, **properties):
    made = tree.nodes.new(kind)
    for name, value in properties.items():
        setattr(made, name, value)
    return made


def shade(shown, kind, **properties):
    """Gives an object a material that shows the first output of one node, and returns that node."""
    material = bpy.data.materials.new(shown.name)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    made = node(tree, kind, **properties)
    tree.links.new(made.outputs[0], tree.get_output_node("CYCLES").inputs["Surface"])
    shown.data.materials.append(material)
    return made


def geometry_nodes(shown):
    """Returns a new modifier's tree, the geometry that comes in, and the socket for what goes out."""
    tree = shown.modifiers.new("nodes", "NODES").node_group = bpy.data.node_groups.new("nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    return tree, node(tree, "NodeGroupInput").outputs[0], node(tree, "NodeGroupOutput").inputs[0]


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    return path


def run(tests):
    tests[sys.argv[1]](Path(sys.argv[2]))
    # The module of 4.5 can crash as Python exits.
    os._exit(0)


def says(record, kind, *words):
    return any(it["kind"] == kind and all(word in it["message"] for word in words) for it in record["notices"])
