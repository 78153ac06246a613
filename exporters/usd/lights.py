"""UsdLux: a light's inputs under their own names, and the prims that it is linked to."""

from collections.abc import Callable

from pxr import Sdf, Usd, UsdLux, UsdShade

from common.records import Notices, Record

from . import assets, color_spaces
from .outline import Leaf
from .values import Attribute, dump, plain

FILES = ("inputs:texture:file", "inputs:shaping:ies:file")
# USD has no word for a light that the camera sees. These are the renderers' own.
SHOWING = (
    "inputs:visibility:camera",
    "inputs:karma:light:renderlightgeo",
    "karma:light:renderlightgeo",
    "visibleInPrimaryRay",
    "primvars:arnold:camera",
    "primvars:ri:attributes:visibility:camera",
)
# Before USD 21.02 these had no prefix.
OLD_NAMES = {"intensity", "exposure", "color"}


def file_attributes(leaf: Leaf) -> list[Attribute]:
    return [attribute for name in FILES if (attribute := leaf.prim.GetAttribute(name))]


def data_of(leaf: Leaf, time: float, notices: Notices, index_of: Callable[..., int | None]) -> Record:
    prim = leaf.prim
    data = dump(prim, ["treatAsPoint", "poleAxis", "light:materialSyncMode", "doubleSided"], time)
    for port in UsdShade.ConnectableAPI(prim).GetInputs(False):
        attribute = next(iter(port.GetValueProducingAttributes()), port.GetAttr())
        if UsdShade.Output.IsOutput(attribute):
            notices.unsupported(f"light <{leaf.path}>: the shader that feeds `{port.GetBaseName()}` is left out")
            attribute = port.GetAttr()
        if (value := attribute.Get(time)) is not None and not isinstance(value, Sdf.AssetPath):
            data[port.GetBaseName()] = plain(value)
    if data.get("enableColorTemperature"):
        data["temperature_color"] = plain(UsdLux.BlackbodyTemperatureAsRgb(data["colorTemperature"]))
    texture, profile = (assets.asset_of(prim.GetAttribute(name), time) for name in FILES)
    if texture:
        space = prim.GetAttribute(FILES[0]).GetColorSpace()
        is_srgb = color_spaces.known_as(space) == color_spaces.SRGB
        data["image"] = index_of(texture, "srgb" if is_srgb else "data" if space else "auto")
        if not is_srgb:
            color_spaces.name_unless_linear(prim.GetAttribute(FILES[0]), notices)
    if data.get("color") != [1, 1, 1]:
        color_spaces.name_unless_linear(prim.GetAttribute("inputs:color"), notices)
    if profile:
        profile.name_if_missing(notices)
        data["ies"] = next((assets.read(path, profile.user).decode("latin-1") for _, path in profile.tiles), None)
    if UsdLux.LightAPI(prim).GetFiltersRel().GetTargets():
        notices.unsupported(f"light <{leaf.path}>: its filters are left out")
    for name in sorted(OLD_NAMES & {*prim.GetAuthoredPropertyNames()}):
        if not prim.GetAttribute(f"inputs:{name}").HasAuthoredValue():
            notices.add("warning", f"light <{leaf.path}>: USD ignores `{name}`; rename it to `inputs:{name}`")
    return data | {"type": leaf.kind}


def is_shown(leaf: Leaf, time: float) -> bool:
    return any(dump(leaf.prim, list(SHOWING), time).values())


class Links:
    """A light's collection, unless that has everything."""

    def __init__(self, collection: Usd.CollectionAPI) -> None:
        self.query = collection.ComputeMembershipQuery()
        rules = self.query.GetAsPathExpansionRuleMap()
        is_of_rules = self.query.UsesPathExpansionRuleMap()
        self.has_all = (
            is_of_rules and not self.query.HasExcludes() and rules.get(Sdf.Path("/"), "explicitOnly") != "explicitOnly"
        )
        self.known: dict[str, bool] = {}

    def record(self, objects: list[Record]) -> Record | None:
        if self.has_all:
            return None
        for name in (it["name"] for it in objects if it["name"] not in self.known):
            self.known[name] = self.query.IsPathIncluded(Sdf.Path(name))
        return {"include": [index for index, it in enumerate(objects) if self.known[it["name"]]], "includes_any": True}


def links_of(leaf: Leaf) -> dict[str, Links]:
    light = UsdLux.LightAPI(leaf.prim)
    return {
        "receivers": Links(light.GetLightLinkCollectionAPI()),
        "blockers": Links(light.GetShadowLinkCollectionAPI()),
    }
