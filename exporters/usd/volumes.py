"""UsdVolVolume, with its OpenVDB fields."""

import numpy as np
from pxr import UsdGeom, UsdVol

from common.records import Notices, Record
from common.writer import FrameWriter

from . import assets
from .geometry import Geometry, without_faces
from .outline import Leaf
from .values import Prim, refusal, rows_of


def fields_of(volume: Prim) -> dict[str, Prim]:
    paths = UsdVol.Volume(volume).GetFieldPaths()
    fields = {name: volume.GetStage().GetPrimAtPath(path) for name, path in sorted(paths.items())}
    if lost := next((name for name, field in fields.items() if not field), None):
        raise refusal(volume, f"field:{lost}", f"names <{paths[lost]}>, which is not there")
    return fields


class Volume(Geometry):
    def __init__(self, leaf: Leaf, frame: float, notices: Notices, stored: assets.Stored) -> None:
        super().__init__(leaf, frame, notices)
        self.stored = stored

    def record(self, names: set[str], writer: FrameWriter) -> Record | None:
        places, fields = UsdGeom.XformCache(self.frame), []
        to_own = places.GetLocalToWorldTransform(self.prim).GetInverse()
        for name, field in fields_of(self.prim).items():
            if name not in names:
                continue
            if not field.IsA(UsdVol.OpenVDBAsset):
                self.notices.unsupported(f"<{field.GetPath()}> is left out, since only OpenVDB's fields are read")
            elif asset := assets.asset_of(field.GetAttribute("filePath"), self.frame):
                asset.name_if_missing(self.notices)
                fields += [
                    {
                        "name": name,
                        "grid": field.GetAttribute("fieldName").Get(self.frame) or name,
                        "vdb": self.stored.bytes_of(path, asset.user, writer),
                        "matrix": rows_of(places.GetLocalToWorldTransform(field) * to_own),
                    }
                    for _, path in asset.tiles
                ]
        if not names & (own := fields_of(self.prim)).keys():
            has, reads = (", ".join(f"`{name}`" for name in sorted(it)) or "none" for it in (own, names))
            self.notices.add(
                "warning", f"<{self.leaf.path}> is empty: its fields are {has}, and its material reads {reads}"
            )
        grids = {"fields": fields, "clipping": 0.0, "is_in_object_space": False}
        return without_faces(np.zeros((0, 3)), writer) | {"grids": grids} if fields else None
