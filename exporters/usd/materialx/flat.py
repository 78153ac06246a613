"""A material as a list of MaterialX's primitive nodes, each after those that feed it."""

import os
from dataclasses import dataclass, replace
from typing import Any

from common.failure import Failure
from common.records import Notices, Numbered, Record

from ..assets import Asset
from ..color_spaces import SRGB, known_as
from . import library
from .library import Body, Definition, Port

MOST_NODES = 100_000
WIDTHS = {"boolean": 1, "integer": 1, "float": 1, "vector2": 2, "vector3": 3, "color3": 3, "vector4": 4, "color4": 4}
COLORS = ("color3", "color4")


@dataclass(frozen=True)
class Source:
    """What feeds an input."""

    type: str
    # Numbers, text, a file, or a node's index and one of its outputs.
    given: tuple[float, ...] | str | Asset | Record
    # For a file, `auto` leaves it to the depth of its texels.
    color_space: str = ""


Sources = dict[str, Source]


class FlatGraph:
    def __init__(self, owner: str, time: float, fps: float) -> None:
        self.owner = owner
        self.clock = {"frame": time, "time": time / fps}
        self.nodes: list[Record] = []
        # Each is a file and how its texels are encoded.
        self.images = Numbered()
        self.primvars: set[str] = set()
        self.notices = Notices()
        self.is_thin_walled = False
        self.varies = False
        self.geometry: Sources = {}
        self.open_definitions: list[Definition] = []

    def call(self, definition: Definition, given: Sources) -> Sources:
        """Gives the node's outputs."""
        if definition in self.open_definitions or len(self.nodes) > MOST_NODES:
            fault = f"contains itself, or comes to over {MOST_NODES} nodes"
            raise Failure("input", f"{self.owner}: `{definition.category}` {fault}; simplify it")
        fed = {name: self._input(port, given.get(name)) for name, port in definition.inputs.items()}
        inputs = {name: source for name, source in fed.items() if source}
        if definition.category == "surface" and "thin_walled" in inputs:
            self.is_thin_walled |= inputs["thin_walled"].given == (1,)
        if (body := definition.body) is None:
            return self._primitive(definition, inputs)
        if definition.element.getNodeGroup() == "pbr" and "surfaceshader" in definition.outputs.values():
            inputs = {name: self._parameter(name, source) for name, source in inputs.items()}
        self.open_definitions.append(definition)
        done: dict[str, Sources] = {}
        outputs = {name: self._wired(port, body, inputs, done) for name, port in body.outputs.items()}
        self.open_definitions.pop()
        return {name: source for name, source in outputs.items() if source}

    def add(self, category: str, inputs: Sources, outputs: dict[str, str], **fields: Any) -> Sources:
        written = {name: source.given for name, source in inputs.items() if not isinstance(source.given, Asset)}
        self.nodes.append({"type": category, "result": next(iter(outputs.values())), "inputs": written, **fields})
        return {name: Source(kind, {"node": len(self.nodes) - 1, "output": name}) for name, kind in outputs.items()}

    def _parameter(self, name: str, source: Source) -> Source:
        """A manifest changes a shading model's inputs by their names."""
        return self.add("dot", {"in": source}, {"out": source.type}, parameter=name)["out"]

    def _wired(self, port: Port, body: Body, interface: Sources, done: dict[str, Sources]) -> Source | None:
        if port.interface:
            return interface.get(port.interface)
        if port.node not in body.nodes:
            return self._default(port)
        if port.node not in done:
            done[port.node] = {}
            definition, ports = body.nodes[port.node]
            wired = {name: self._wired(it, body, interface, done) for name, it in ports.items()}
            done[port.node] = self.call(definition, {name: source for name, source in wired.items() if source})
        return output_of(done[port.node], port.output)

    def _default(self, port: Port) -> Source | None:
        if port.geometry:
            return self._geometry(port.geometry)
        if port.type == "filename" and isinstance(path := port.value, str) and path:
            asset = Asset(path, path, ((0, path),) if os.path.isfile(path) else (), self.owner)
            return Source(port.type, asset, port.color_space)
        return None if port.value is None else Source(port.type, port.value, port.color_space)

    def _geometry(self, name: str) -> Source | None:
        if name not in self.geometry and (element := library.standard().getGeomPropDef(name)):
            definition = library.needed(f"ND_{element.getGeomProp()}_{element.getType()}")
            self.geometry[name] = self.call(definition, {"space": Source("string", element.getSpace())})["out"]
        return self.geometry.get(name)

    def _input(self, port: Port, source: Source | None) -> Source | None:
        if (source := source or self._default(port)) is None:
            return None
        if isinstance(source.given, str) and source.given in port.choices:
            return Source(port.type, (port.choices[source.given],))
        if WIDTHS.get(source.type, 0) != WIDTHS.get(port.type, 0) and {source.type, port.type} <= WIDTHS.keys():
            source = replace(self.add("convert", {"in": source}, {"out": port.type})["out"], color_space="")
        return self._linear(replace(source, type=port.type), source.color_space) if port.type in COLORS else source

    def _linear(self, color: Source, space: str) -> Source:
        color, name = replace(color, color_space=""), known_as(space)
        if not name:
            return color
        if definition := library.find(f"ND_{name}_to_lin_rec709_{color.type}"):
            return self.call(definition, {"in": color})["out"]
        self.notices.unsupported(f"{self.owner}: the colour space `{space}` is taken for linear Rec. 709")
        return color

    def _primitive(self, definition: Definition, inputs: Sources) -> Sources:
        category, result = definition.category, next(iter(definition.outputs.values()))
        if category in self.clock:
            self.varies = True
            return {"out": Source(result, (self.clock[category],))}
        if category == "geompropvalue" and isinstance(name := inputs["geomprop"].given, str):
            self.primvars.add(name)
        if category == "geomcolor":
            self.primvars |= {"displayColor", "displayOpacity"}
        if (
            category in ("texcoord", "tangent", "bitangent")
            and isinstance(index := inputs["index"].given, tuple)
            and index[0]
        ):
            self.primvars.add(f"st{index[0]:.0f}")
        file = inputs.get("file")
        if not (file and isinstance(file.given, Asset) and definition.element.getNodeGroup() == "texture2d"):
            return self.add(category, inputs, definition.outputs)
        # Only colours are converted.
        space = known_as(file.color_space) if result in COLORS else ""
        encoding = {SRGB: "srgb", "auto": "auto"}.get(space, "data")
        image = self.images.add((file.given, encoding), lambda: (file.given, encoding))
        outputs = self.add(category, inputs, definition.outputs, image=image)
        return {"out": self._linear(outputs["out"], space)} if encoding == "data" else outputs


def output_of(outputs: Sources, name: str) -> Source | None:
    """Programs differ in what they call a node's only output."""
    return outputs.get(name) or (next(iter(outputs.values())) if len(outputs) == 1 or (outputs and not name) else None)
