"""A network of UsdShade's shaders, flattened. UsdPreviewSurface and its helpers have definitions in MaterialX too."""

from pxr import Sdf, UsdShade

from . import assets, color_spaces
from .materialx import library
from .materialx.flat import WIDTHS, FlatGraph, Source, Sources, output_of
from .materialx.library import Definition
from .values import Attribute, Prim, plain, refusal

READERS = {"float": "float", "float2": "vector2", "float4": "vector4", "int": "integer", "string": "string"}
READERS |= dict.fromkeys(("float3", "normal", "point", "vector"), "vector3")
IDS = {f"UsdPrimvarReader_{own}": f"ND_UsdPrimvarReader_{kind}" for own, kind in READERS.items()}
IDS |= {"UsdPreviewSurface": "ND_UsdPreviewSurface_surfaceshader", "UsdUVTexture": "ND_UsdUVTexture"}
IDS |= {"UsdTransform2d": "ND_UsdTransform2d"}
# As MaterialX 1.38 had them.
IDS |= {"ND_normalmap": "ND_normalmap_float"}
OLD_INPUTS = {("atan2", "in1"): "iny", ("atan2", "in2"): "inx"}
BY_WIDTH = {1: "float", 2: "vector2", 3: "vector3", 4: "vector4"}


class Network:
    def __init__(self, graph: FlatGraph, time: float) -> None:
        self.graph = graph
        self.time = time
        self.done: dict[Sdf.Path, Sources | None] = {}
        # Those that name files.
        self.file_attributes: list[Attribute] = []
        # The MaterialX files that define its shaders.
        self.documents: list[str] = []

    def output(self, attribute: Attribute) -> Source | None:
        """`attribute` is an output of a shader."""
        prim, name = attribute.GetPrim(), attribute.GetName().removeprefix("outputs:")
        if prim.GetPath() not in self.done:
            self.done[prim.GetPath()] = None
            self.done[prim.GetPath()] = self._shader(UsdShade.Shader(prim))
        if (outputs := self.done[prim.GetPath()]) is None:
            raise refusal(prim, attribute.GetName(), "feeds its own shader")
        return output_of(outputs, name)

    def input(self, port: UsdShade.Input) -> Source | None:
        self.name_if_dangling(port)
        if not (producers := port.GetValueProducingAttributes()):
            return None
        attribute = producers[0]
        if UsdShade.Output.IsOutput(attribute) and attribute.GetPrim().IsA(UsdShade.Shader):
            return self.output(attribute)
        self.graph.varies |= attribute.ValueMightBeTimeVarying()
        space = attribute.GetColorSpace() or color_spaces.of_attribute(port.GetAttr())
        if attribute.GetTypeName() == Sdf.ValueTypeNames.Asset:
            self.file_attributes.append(attribute)
            asset = assets.asset_of(attribute, self.time)
            return Source("filename", asset, space or "auto") if asset else None
        value = plain(attribute.Get(self.time))
        if value is None or isinstance(value, str):
            return None if value is None else Source("string", value)
        numbers = value if isinstance(value, list) else [value]
        if not all(isinstance(number, int | float) for number in numbers):
            return None
        space = space if attribute.GetRoleName() == "Color" else ""
        return Source(BY_WIDTH.get(len(numbers), "matrix"), tuple(map(float, numbers)), space)

    def name_if_dangling(self, port: UsdShade.Input | UsdShade.Output) -> None:
        for path in port.GetConnectedSources()[1]:
            self.graph.notices.add(
                "warning", f"<{port.GetAttr().GetPath()}> is connected to <{path}>, which is not there"
            )

    def _shader(self, shader: UsdShade.Shader) -> Sources:
        identifier, place = identifier_of(shader.GetPrim()), f"{self.graph.owner}: <{shader.GetPath()}>"
        definition, is_swizzle = definition_of(shader.GetPrim()), identifier.startswith("ND_swizzle_")
        self.documents += library.sources_of(path) if (path := _document_of(shader)) else []
        if definition is None and not is_swizzle:
            self.graph.notices.unsupported(f"{place} is left out: `{identifier}` is no node of USD's or MaterialX's")
            return {}
        fed = {port.GetBaseName(): self.input(port) for port in shader.GetInputs()}
        given = {name: source for name, source in fed.items() if source}
        if definition is None:
            kind = identifier.rsplit("_")[-1]
            return self.graph.add("swizzle", given, {"out": kind if kind in WIDTHS else "float"})
        given = {OLD_INPUTS.get((definition.category, name), name): source for name, source in given.items()}
        if identifier == "UsdUVTexture":
            given = _as_texture(given)
        if identifier == "ND_normalmap" and (space := given.pop("space", None)) and space.given != "tangent":
            self.graph.notices.unsupported(f"{place}: its normals are taken for those of tangent space")
        # Blender writes this input, at the level that changes nothing.
        if identifier == "UsdPreviewSurface" and given.get("specular") == Source("float", (0.5,)):
            del given["specular"]
        for name in sorted(given.keys() - definition.inputs.keys()):
            self.graph.notices.unsupported(f"{place}: `{identifier}` has no input `{name}`, so that is left out")
        return self.graph.call(definition, given)


def identifier_of(prim: Prim) -> str:
    shader = UsdShade.Shader(prim)
    return str(shader.GetShaderId() or "".join(f"{kind} source" for kind in shader.GetSourceTypes()[:1]))


def definition_of(prim: Prim) -> Definition | None:
    shader, identifier = UsdShade.Shader(prim), identifier_of(prim)
    if path := _document_of(shader):
        element = library.document_at(path).getNodeDef(shader.GetSourceAssetSubIdentifier("mtlx") or "")
        identifier = library.register(element) if element else identifier
    return library.find(IDS.get(identifier, identifier)) if identifier else None


def _document_of(shader: UsdShade.Shader) -> str | None:
    source = shader.GetImplementationSource() == "sourceAsset" and shader.GetSourceAsset("mtlx")
    return str(source.resolvedPath) if source and source.resolvedPath.lower().endswith((".mtlx", ".mtlx]")) else None


def _as_texture(given: Sources) -> Sources:
    """UsdUVTexture has other defaults than MaterialX's copy, and a colour space of its own."""
    given = dict.fromkeys(("wrapS", "wrapT"), Source("string", "black")) | given
    space = given.pop("sourceColorSpace", None)
    # The file's own space comes before `auto`, unless it is the linear one that a whole stage may be tagged with.
    if (
        space
        and (file := given.get("file"))
        and not (space.given == "auto" and color_spaces.known_as(file.color_space))
    ):
        given["file"] = Source(file.type, file.given, str(space.given))
    return given
