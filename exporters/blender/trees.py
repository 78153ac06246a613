"""Shader node trees: the nodes that reach Cycles' output, and the groups that they use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import bpy

from common.records import Record

from . import rna
from .rna import Struct

TABLE_STEPS = 256
COMMON = frozenset(bpy.types.ShaderNode.bl_rna.properties.keys()) | {"node_tree", "interface", "bytecode"}
# Blender unrolls these itself before Cycles sees a tree.
INLINED = frozenset(
    {
        "GeometryNodeRepeatOutput",
        "GeometryNodeMenuSwitch",
        "GeometryNodeIndexSwitch",
        "GeometryNodeSwitch",
        "NodeEvaluateClosure",
        "NodeSeparateBundle",
    }
)
IDENTITY_MAPPING: Record = {"translation": [0, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1]}
IDENTITY_MAPPING |= {"mapping_x": "X", "mapping_y": "Y", "mapping_z": "Z", "use_min": False, "use_max": False}


@dataclass
class Trees:
    """A tree and its groups. `visit` is given each node that may have data outside the tree, and its properties."""

    visit: Callable[[Struct, Record], None]
    groups: list[Record] = field(default_factory=list)
    numbers: dict[Struct, int] = field(default_factory=dict)
    # The data-blocks that were read.
    blocks: set[int] = field(default_factory=set)
    nodes: list[tuple[Record, set[str]]] = field(default_factory=list)

    def top(self, tree: Struct) -> Record:
        return self._tree(tree, tree.get_output_node("CYCLES")) | {"groups": self.groups}

    def needs_inlining(self) -> bool:
        return bpy.app.version >= (5, 0) and any(_needs_inlining(node) for node, _ in self.nodes)

    def _group(self, tree: Struct) -> int:
        if tree not in self.numbers:
            number = self.numbers[tree] = len(self.groups)
            self.groups.append({})
            outputs = [node for node in tree.nodes if node.bl_idname == "NodeGroupOutput"]
            output = next((node for node in outputs if node.is_active_output), outputs[0] if outputs else None)
            self.groups[number] = self._tree(tree, output)
        return self.numbers[tree]

    def _tree(self, tree: Struct, output: Struct | None) -> Record:
        self.blocks.add(rna.uid(tree))
        if output is None:
            return {"nodes": [], "output": None}
        # A socket's own `links` searches the whole tree.
        feeds = {
            link.to_socket: link.from_socket
            for link in tree.links
            if link.is_valid and not link.is_muted and link.from_socket.enabled and link.to_socket.enabled
        }
        is_top = output.bl_idname != "NodeGroupOutput"
        aovs = [node for node in tree.nodes if is_top and node.bl_idname == "ShaderNodeOutputAOV" and not node.mute]
        order = [output, *aovs]
        numbers = {node: number for number, node in enumerate(order)}
        used: list[set[str]] = [set() for _ in order]
        records = []
        for node in order:
            record = self._node(node)
            passed = {link.from_socket for link in node.internal_links} if node.mute else None
            for socket, entry in zip(_enabled(node.inputs), record["inputs"], strict=True):
                if (source := feeds.get(socket)) is None or (passed is not None and socket not in passed):
                    continue
                if source.node not in numbers:
                    numbers[source.node] = len(order)
                    order.append(source.node)
                    used.append(set())
                entry["link"] = [numbers[source.node], _enabled(source.node.outputs).index(source)]
                used[numbers[source.node]].add(source.identifier)
            records.append(record)
        self.nodes += [(record, outputs) for record, outputs in zip(records, used, strict=True) if not record["mute"]]
        return {"nodes": records, "output": 0} | ({"aovs": [numbers[node] for node in aovs]} if aovs else {})

    def _node(self, node: Struct) -> Record:
        inputs, outputs = _enabled(node.inputs), _enabled(node.outputs)
        record = {
            "name": node.name,
            "type": node.bl_idname,
            "mute": node.mute,
            "inputs": [_socket(socket) for socket in inputs],
            "outputs": [_socket(socket) for socket in outputs],
        }
        if node.mute:
            record["internal_links"] = [
                [inputs.index(link.from_socket), outputs.index(link.to_socket)]
                for link in node.internal_links
                if link.from_socket.enabled and link.to_socket.enabled
            ]
        elif getattr(node, "node_tree", None) is not None:
            record["group"] = self._group(node.node_tree)
        else:
            record["properties"] = _properties(node)
            self.visit(node, record["properties"])
        return record


def _needs_inlining(node: Record) -> bool:
    """Blender's inliner also decides what a loose end means: a constant, or the coordinates or normal of no link."""
    loose = [socket["type"] for socket in node["inputs"] if "link" not in socket]
    if "group" in node:
        return "VECTOR" in loose
    return node["type"] in INLINED or (node["type"] == "NodeReroute" and bool(loose))


def _enabled(sockets: Struct) -> list[Struct]:
    return [socket for socket in sockets if socket.enabled]


def _socket(socket: Struct) -> Record:
    value = rna.plain(getattr(socket, "default_value", None))
    return {"identifier": socket.identifier, "type": socket.type, "value": value}


def _properties(node: Struct) -> Record:
    properties = rna.dump(node, skipped=COMMON)
    if (ramp := getattr(node, "color_ramp", None)) is not None:
        table = [rna.plain(ramp.evaluate(step / TABLE_STEPS)) for step in range(TABLE_STEPS + 1)]
        properties["color_ramp"] = {"interpolation": ramp.interpolation, "table": table}
    if isinstance(getattr(node, "mapping", None), bpy.types.CurveMapping):
        properties["mapping"] = _curves(node.mapping)
    if (mapping := getattr(node, "texture_mapping", None)) is not None:
        dumped = rna.dump(mapping)
        if any(dumped[name] != value for name, value in IDENTITY_MAPPING.items()):
            properties["texture_mapping"] = dumped
    if getattr(node, "object", None) is not None:
        properties["object"] = {"matrix_world": rna.matrix(node.object.matrix_world)}
    return properties


def _curves(mapping: Struct) -> Record:
    mapping.update()
    curves = list(mapping.curves)
    ends = [point.location[0] for curve in curves for point in (curve.points[0], curve.points[-1])]
    low, high = min(ends), max(ends)

    def row(x: float) -> Any:
        # The fourth curve of RGB Curves is applied to all channels, before their own.
        x = mapping.evaluate(curves[3], x) if len(curves) == 4 else x
        return rna.plain([mapping.evaluate(curve, x) for curve in curves[:3]])

    table = [row(low + (high - low) * step / TABLE_STEPS) for step in range(TABLE_STEPS + 1)]
    return {"extend": mapping.extend, "min": low, "max": high, "table": table}
