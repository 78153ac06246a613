"""A MaterialX file as a USD layer. Its prims have the paths that USD's own plug-in gives, so that overrides apply."""

import functools
from typing import Any

from pxr import Gf, Sdf, Tf, Usd, UsdShade

from . import library
from .library import Element

MATERIALS = Sdf.Path("/MaterialX/Materials")
NAMES = Sdf.ValueTypeNames
TYPES = {"float": NAMES.Float, "integer": NAMES.Int, "boolean": NAMES.Bool, "string": NAMES.String}
TYPES |= {"color3": NAMES.Color3f, "color4": NAMES.Color4f, "filename": NAMES.Asset}
TYPES |= {"vector2": NAMES.Float2, "vector3": NAMES.Float3, "vector4": NAMES.Float4}
TYPES |= {"matrix33": NAMES.Matrix3d, "matrix44": NAMES.Matrix4d}
SCALARS = {"float": float, "integer": int, "boolean": bool}
TERMINALS = ("surfaceshader", "backsurfaceshader", "displacementshader", "volumeshader")
METRES = {"nanometer": 1e-9, "micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "inch": 0.0254, "foot": 0.3048}
METRES |= {"yard": 0.9144, "meter": 1.0, "kilometer": 1000.0, "mile": 1609.344}


@functools.cache
def layer_of(path: str, metres_per_unit: float) -> Sdf.Layer:
    """The cache also keeps it alive. `customLayerData` says what it was made from."""
    document, layer = library.document_at(path), Sdf.Layer.CreateAnonymous()
    stage = Usd.Stage.Open(layer)
    stage.SetDefaultPrim(stage.DefinePrim(MATERIALS.GetParentPath()))
    stage.DefinePrim(MATERIALS)
    nodes = [it for it in document.getChildren() if it.getAttribute("type") == "material"]
    for node in nodes or [it for it in document.getChildren() if it.getAttribute("type") == "surfaceshader"]:
        Mirror(UsdShade.Material.Define(stage, MATERIALS.AppendChild(_name(node))), metres_per_unit).add(node)
    layer.customLayerData = {"source": path, "sources": "\n".join(library.sources_of(path))}
    return layer


def _name(element: Element) -> str:
    return str(Tf.MakeValidIdentifier(element.getName()))


def _type(port: Element) -> Sdf.ValueTypeName:
    return TYPES.get(port.getType(), NAMES.Token)


class Mirror:
    """Copies what one material reaches."""

    def __init__(self, material: UsdShade.Material, metres_per_unit: float) -> None:
        self.material = material
        self.stage = material.GetPrim().GetStage()
        self.metres_per_unit = metres_per_unit
        self.shaders: dict[str, UsdShade.Shader] = {}

    def add(self, node: Element) -> None:
        if node.getType() != "material":
            self._add_model(node, self.material.CreateSurfaceOutput("mtlx"))
            return
        for port in filter(None, map(node.getInput, TERMINALS)):
            output = self.material.CreateOutput(f"mtlx:{port.getName().removesuffix('shader')}", NAMES.Token)
            if port.getName() == "surfaceshader" and port.getNodeName() and (shader := port.getConnectedNode()):
                self._add_model(shader, output)
            else:
                self._copy(port, output)

    def _add_model(self, node: Element, output: UsdShade.Output) -> None:
        """Its inputs are the material's own."""
        if not (definition := library.nodedef_of(node)):
            output.ConnectToSource(self._shader(node).CreateOutput("surface", NAMES.Token))
            return
        shader = self._shader(node, self.material.GetPath().AppendChild(_name(definition)))
        for declared in definition.getActiveInputs():
            outer = self.material.CreateInput(declared.getName(), _type(declared))
            if (inner := shader.GetInput(declared.getName())) and inner.HasConnectedSource():
                continue
            shader.CreateInput(declared.getName(), _type(declared)).ConnectToSource(outer)
            if port := node.getActiveInput(declared.getName()):
                self._set(port, outer)
        output.ConnectToSource(shader.CreateOutput("surface", NAMES.Token))

    def _graph(self, element: Element) -> UsdShade.NodeGraph:
        name = "NodeGraphs" if element.getParent() is None else _name(element)
        return UsdShade.NodeGraph.Define(self.stage, self.material.GetPath().AppendChild(name))

    def _shader(self, node: Element, path: Sdf.Path | None = None) -> UsdShade.Shader:
        if (key := node.getNamePath()) not in self.shaders:
            path = path or self._graph(node.getParent()).GetPath().AppendChild(_name(node))
            shader = self.shaders[key] = UsdShade.Shader.Define(self.stage, path)
            definition = library.nodedef_of(node)
            shader.CreateIdAttr(library.register(definition) if definition else node.getCategory())
            for port in node.getActiveInputs():
                self._copy(port, shader.CreateInput(port.getName(), _type(port)))
        return self.shaders[key]

    def _copy(self, port: Element, target: Any) -> None:
        if port.hasInterfaceName():
            self._pass_on(port, port.getInterfaceInput(), target, "Input")
        elif port.getNodeName():
            if not (node := port.getConnectedNode()):
                raise library.fault_in(port, f"there is no node `{port.getNodeName()}`")
            target.ConnectToSource(self._shader(node).CreateOutput(port.getOutputString() or "out", _type(port)))
        elif port.hasAttribute("nodegraph") or port.hasOutputString():
            self._pass_on(port, port.getConnectedOutput(), target, "Output")
        elif geometry := library.standard().getGeomPropDef(port.getAttribute("defaultgeomprop")):
            shader = UsdShade.Shader.Define(self.stage, self.material.GetPath().AppendChild(_name(geometry)))
            shader.CreateIdAttr(f"ND_{geometry.getGeomProp()}_{geometry.getType()}")
            if geometry.getSpace():
                shader.CreateInput("space", NAMES.String).Set(geometry.getSpace())
            target.ConnectToSource(shader.CreateOutput("out", _type(port)))
        else:
            self._set(port, target)

    def _pass_on(self, port: Element, other: Element, target: Any, side: str) -> None:
        """From an input or an output of a graph."""
        if not other:
            raise library.fault_in(port, f"the {side.lower()} that it is connected to is not there")
        graph = self._graph(other.getParent())
        is_new = not getattr(graph, f"Get{side}")(other.getName())
        own = getattr(graph, f"Create{side}")(other.getName(), _type(other))
        if is_new:
            self._copy(other, own)
        target.ConnectToSource(own)

    def _set(self, port: Element, target: Any) -> None:
        kind, value = port.getType(), library.value_of(port)
        if value is None or value == "" or kind not in TYPES:
            return
        if isinstance(value, tuple) and port.getUnit() in METRES:
            value = tuple(part * METRES[port.getUnit()] / self.metres_per_unit for part in value)
        make = SCALARS.get(kind) or {"matrix33": Gf.Matrix3d, "matrix44": Gf.Matrix4d}.get(kind)
        try:
            target.Set(make(*value) if make else value)
        except (TypeError, ValueError, Tf.ErrorException):
            raise library.fault_in(port, f"`{port.getValueString()}` is no {kind}") from None
        if kind in ("color3", "color4", "filename"):
            target.GetAttr().SetColorSpace(port.getActiveColorSpace() or "lin_rec709")
