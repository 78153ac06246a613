"""The record of each prim's geometry. One that cannot change is read once, for all frames and all its instances."""

from dataclasses import dataclass

from pxr import Sdf, UsdGeom

from common.records import Notices, Record, arrays_in, hash_of
from common.writer import FrameWriter

from .assets import Stored
from .curves import Curves, Points
from .geometry import Geometry
from .meshes import Mesh
from .outline import Leaf
from .shapes import Shape
from .volumes import Volume

KINDS = {"Mesh": Mesh, "BasisCurves": Curves, "Points": Points}
# These change how a prim is placed or shown, and not its record.
OUTER = ("xformOp", "visibility", "extent", "inputs:intensity", "inputs:exposure", "inputs:color")


@dataclass(slots=True)
class Drawing:
    record: Record | None
    # Prims with the same one share a mesh.
    identity: str
    arrays: list[str]
    notices: Notices
    frame: float


class Drawings:
    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.varying: dict[Leaf, bool] = {}
        self.known: dict[tuple[Sdf.Path, frozenset[str]], Drawing] = {}

    def geometry(self, leaf: Leaf, frame: float, notices: Notices) -> Geometry:
        if leaf.kind == "Volume":
            return Volume(leaf, frame, notices, self.stored)
        return KINDS.get(leaf.kind, Shape)(leaf, frame, notices)

    def varies(self, leaf: Leaf) -> bool:
        if leaf not in self.varying:
            self.varying[leaf] = leaf.skin is not None or leaf.kind == "Volume" or _has_samples(leaf)
        return self.varying[leaf]

    def get(self, leaf: Leaf, frame: float, primvars: set[str], writer: FrameWriter) -> Drawing:
        is_shared = leaf.prim.IsInstanceProxy() and not leaf.skin and not _inherited(leaf)
        prim = leaf.prim.GetPrimInPrototype() if is_shared else leaf.prim
        key = prim.GetPath(), frozenset(primvars)
        known = self.known.get(key)
        if known is None or (known.frame != frame and self.varies(leaf)) or not writer.holds(known.arrays):
            notices = Notices()
            record = self.geometry(leaf, frame, notices).record(primvars, writer)
            # What is the same at the frame may differ across its shutter.
            identity = str(key) if self.varies(leaf) else hash_of(record)
            known = self.known[key] = Drawing(record, identity, [*arrays_in(record or {})], notices, frame)
        return known


def _inherited(leaf: Leaf) -> list[UsdGeom.Primvar]:
    """Those from above that are a part of its record."""
    return [
        leaf.state.primvars[name]
        for name in ("widths", "normals")
        if name in leaf.state.primvars and name not in leaf.primvars
    ]


def _has_samples(leaf: Leaf) -> bool:
    for prim in (leaf.prim, *leaf.subsets):
        for attribute in prim.GetAttributes() if leaf.state.has_clips else prim.GetAuthoredAttributes():
            name = attribute.GetName()
            is_carrying = name == "velocities" and attribute.HasAuthoredValue()
            if is_carrying or (not name.startswith(OUTER) and attribute.ValueMightBeTimeVarying()):
                return True
    return any(primvar.ValueMightBeTimeVarying() for primvar in _inherited(leaf))
