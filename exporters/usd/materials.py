"""Materials: which of their networks are rendered, and what stands in where there is none."""

from collections.abc import Callable
from dataclasses import dataclass

from pxr import Sdf, UsdShade

from common.records import Record

from .materialx import library
from .materialx.flat import FlatGraph, Source
from .networks import Network, definition_of, identifier_of
from .values import Attribute, Prim

# Best first. Houdini writes MaterialX under the second, and the third is that of UsdPreviewSurface.
CONTEXTS = ("mtlx:", "kma:", "")
TERMINALS = ("surface", "backsurface", "displacement", "volume")
# What a prim with no material shows. Hydra has the same grey.
DISPLAY, DISPLAY_WITH_OPACITY, SMOKE = "displayColor", "displayColor with displayOpacity", "volume"
GREY = (0.5, 0.5, 0.5)


@dataclass
class Material:
    name: str
    graph: FlatGraph
    terminals: dict[str, Source]
    file_attributes: list[Attribute]
    documents: list[str]

    def record(self, index_of: Callable[..., int | None]) -> Record:
        """`index_of` finds an image among the frame's."""
        tree: Record = {name: source.given for name, source in self.terminals.items()}
        images = [index_of(*image) for image in self.graph.images.items]
        tree |= {"nodes": self.graph.nodes, "images": images, "is_thin_walled": self.graph.is_thin_walled}
        return {"name": self.name, "tree": tree}


class Materials:
    """Each is flattened once, unless it changes with time."""

    def __init__(self, fps: float) -> None:
        self.fps = fps
        self.known: dict[Sdf.Path | str, tuple[float, Material]] = {}

    def bound(self, prim: Prim, time: float) -> Material:
        # All the instances of a prototype share its materials.
        key = (prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim).GetPath()
        then, material = self.known.get(key, (time, None))
        if material is None or (material.graph.varies and then != time):
            material = _read(prim, time, self.fps, material.name if material else str(prim.GetPath()))
            self.known[key] = time, material
        return material

    def fallback(self, name: str) -> Material:
        if name not in self.known:
            graph = FlatGraph(f"material `{name}`", 0, 1)
            terminals = {"volume": _smoke(graph)} if name == SMOKE else {"surface": _display(graph, name != DISPLAY)}
            self.known[name] = 0, Material(name, graph, terminals, [], [])
        return self.known[name][1]


def _read(prim: Prim, time: float, fps: float, name: str) -> Material:
    graph = FlatGraph(f"material <{name}>", time, fps)
    network, terminals = Network(graph, time), {}
    sources = _sources(UsdShade.Material(prim), network)
    usable = {name for name, source in sources.items() if definition_of(source.GetPrim())}
    contexts = [*CONTEXTS, *sorted(name[: name.rfind(":") + 1] for name in usable)]
    context = next((it for it in contexts if {f"{it}surface", f"{it}volume"} & usable), "")
    for terminal in TERMINALS:
        # UsdPreviewSurface's displacement goes only with its own surface.
        others = [it for it in contexts if it and context and terminal == "displacement"]
        own = next((it + terminal for it in (context, *others) if it + terminal in usable), None)
        if own and (source := _terminal(network, terminal, sources[own])):
            terminals[terminal] = source
    lacking = sorted({identifier_of(sources[name].GetPrim()) for name in sources.keys() - usable})
    if lacking:
        instead = "its other network" if terminals else "the display colour"
        graph.notices.unsupported(f"{graph.owner}: `{'`, `'.join(lacking)}` is a renderer's own, so {instead} is shown")
    return Material(name, graph, terminals, network.file_attributes, network.documents)


def _sources(material: UsdShade.Material, network: Network) -> dict[str, Attribute]:
    """The shader's output behind each of the material's. MaterialX's material nodes only pass theirs on."""
    sources = {}
    for port in material.GetOutputs():
        network.name_if_dangling(port)
        for source in port.GetValueProducingAttributes(True)[:1]:
            if identifier_of(source.GetPrim()) not in ("ND_surfacematerial", "ND_volumematerial"):
                sources[port.GetBaseName()] = source
                continue
            context = port.GetBaseName()[: port.GetBaseName().rfind(":") + 1]
            for inner in UsdShade.Shader(source.GetPrim()).GetInputs():
                name = context + inner.GetBaseName().removesuffix("shader")
                if found := inner.GetValueProducingAttributes(True):
                    sources[name] = found[0]
    return sources


def _terminal(network: Network, terminal: str, output: Attribute) -> Source | None:
    shader = UsdShade.Shader(output.GetPrim())
    if terminal != "displacement" or "UsdPreviewSurface" not in identifier_of(shader.GetPrim()):
        return network.output(output)
    height = (port := shader.GetInput("displacement")) and network.input(port)
    return _call(network.graph, "displacement_float", displacement=height) if height else None


def _call(graph: FlatGraph, name: str, **inputs: Source) -> Source:
    return graph.call(library.needed(f"ND_{name}"), inputs)["out"]


def _primvar(graph: FlatGraph, name: str, kind: str, default: tuple[float, ...]) -> Source:
    return _call(graph, f"geompropvalue_{kind}", geomprop=Source("string", name), default=Source(kind, default))


def _display(graph: FlatGraph, has_opacity: bool) -> Source:
    inputs = {"diffuseColor": _primvar(graph, "displayColor", "color3", GREY), "opacityMode": Source("integer", (1,))}
    if has_opacity:
        inputs["opacity"] = _primvar(graph, "displayOpacity", "float", (1,))
    return _call(graph, "UsdPreviewSurface_surfaceshader", **inputs)


def _smoke(graph: FlatGraph) -> Source:
    """`density` stops light, of which the display colour is scattered, and `emission` glows."""
    density, color = _primvar(graph, "density", "float", (0,)), _primvar(graph, "displayColor", "vector3", GREY)
    scattering, absorption = (
        _call(graph, "multiply_vector3FA", in1=share, in2=density)
        for share in (color, _call(graph, "invert_vector3", **{"in": color}))
    )
    vdf = _call(graph, "anisotropic_vdf", absorption=absorption, scattering=scattering)
    edf = _call(graph, "uniform_edf", color=_primvar(graph, "emission", "color3", (0, 0, 0)))
    return _call(graph, "volume", vdf=vdf, edf=edf)
