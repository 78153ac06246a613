"""The files that a stage names, wherever the resolver finds them."""

import os
import re
from dataclasses import dataclass, field

from pxr import Ar, Sdf, Usd, UsdShade

from common import files
from common.failure import Failure
from common.records import Notices, Record, arrays_in, hash_of
from common.writer import FrameWriter

from .values import Attribute


@dataclass(frozen=True)
class Asset:
    # As it is written, and as its layer anchors it.
    name: str
    path: str
    # The resolved path of each UDIM tile, or of the one file as tile 0. There are none if it is missing.
    tiles: tuple[tuple[int, str], ...]
    user: str = field(compare=False)

    def files(self, kind: str = "other") -> list[Record]:
        own = [describe(path, kind, self.user) for _, path in self.tiles]
        if files.UDIM in os.path.basename(self.path) and os.path.isabs(self.path):
            return [*own, describe(self.path, "library", self.user)]
        return own or [describe(self.path, kind, self.user)]

    def name_if_missing(self, notices: Notices) -> None:
        if not self.tiles:
            notices.add("missing", f"{self.user} needs {self.path}, which is missing; put it there, or mend the path")


def asset_of(attribute: Attribute, time: float | Usd.TimeCode) -> Asset | None:
    value = attribute.Get(time) if attribute else None
    if not isinstance(value, Sdf.AssetPath) or not value.path:
        return None
    specs = attribute.GetPropertyStack(time)
    layer = specs[0].layer if specs else attribute.GetStage().GetRootLayer()
    name = value.evaluatedPath or value.path
    user = f"<{attribute.GetPrimPath()}> of {layer.customLayerData.get('source', layer.identifier)}"
    if UsdShade.UdimUtils.IsUdimIdentifier(name):
        tiles = [(int(number), path) for path, number in UsdShade.UdimUtils.ResolveUdimTilePaths(name, layer)]
    else:
        tiles = [(0, value.resolvedPath)] if value.resolvedPath else []
    return Asset(name, beside(name, "" if layer.anonymous else layer.realPath), tuple(tiles), user)


def assets_through_time(attribute: Attribute) -> list[Asset]:
    times = attribute.GetTimeSamples() or [Usd.TimeCode.Default()]
    return [asset for time in times if (asset := asset_of(attribute, time))]


def beside(name: str, anchor: str) -> str:
    """The path that a name has from the folder of another file, which may be inside a package."""
    if os.path.isabs(name) or re.match(r"\w{2,}:", name) or not anchor:
        return name
    if Ar.IsPackageRelativePath(anchor):
        package, inner = Ar.SplitPackageRelativePathInner(anchor)
        return str(Ar.JoinPackageRelativePath(package, beside(name, inner)))
    return os.path.normpath(os.path.join(os.path.dirname(anchor), name))


def describe(path: str, kind: str, user: str) -> Record:
    """What is inside a package changes only with it."""
    return files.describe(Ar.SplitPackageRelativePathOuter(path)[0], kind, user)


def read(path: str, user: str) -> bytes:
    opened = Ar.GetResolver().OpenAsset(Ar.ResolvedPath(path))
    if not opened:
        raise Failure("input", f"cannot read {path}, for {user}; check its permissions")
    with opened:
        return bytes(opened.GetBuffer()) if opened.GetSize() else b""


class Stored:
    """The arrays of files' bytes. A file is read once for as long as the export holds it."""

    def __init__(self) -> None:
        self.known: dict[str, Record] = {}

    def bytes_of(self, path: str, user: str, writer: FrameWriter) -> Record:
        if path not in self.known or not writer.holds(arrays_in(self.known[path])):
            self.known[path] = writer.store_bytes(read(path, user))
        return self.known[path]

    def image(self, asset: Asset, color_space: str, writer: FrameWriter) -> Record:
        def tile(number: int, path: str) -> Record:
            extension = os.path.splitext(path)[1].strip(".]").lower()
            file = {"bytes": self.bytes_of(path, asset.user, writer), "extension": extension}
            return {"number": number, "color_space": color_space, "file": file}

        tiles = [tile(*it) for it in asset.tiles]
        # No colour is multiplied by alpha.
        record = {"data": {"alpha_mode": "CHANNEL_PACKED"}, "tiled": asset.tiles[0][0] != 0, "tiles": tiles}
        return record | {"hash": hash_of(record), "name": os.path.basename(asset.name.rstrip("]"))}
