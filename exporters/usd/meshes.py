"""UsdGeomMesh."""

import numpy as np

from common.records import Notices, Record
from common.writer import FrameWriter

from . import primvars
from .geometry import Geometry, fans, store_indices
from .outline import Leaf
from .values import Floats, Integers, Prim, floats, integers, refusal, starts_of, steps_within

UV_RULES = {"none": "corner_smooth", "cornersOnly": "keep_corners", "cornersPlus1": "keep_junctions"}
UV_RULES |= {"cornersPlus2": "keep_concave", "boundaries": "keep_boundaries", "all": "corner_linear"}
DOMAINS = {"uniform": "face", "varying": "point", "vertex": "point", "faceVarying": "corner"}


class Mesh(Geometry):
    def __init__(self, leaf: Leaf, frame: float, notices: Notices) -> None:
        super().__init__(leaf, frame, notices)
        self.counts, self.indices = self.integers("faceVertexCounts"), self.integers("faceVertexIndices")
        self.scheme = self.get("subdivisionScheme")
        if self.counts.min(initial=0) < 0 or self.counts.sum() > len(self.indices):
            fault = f"asks for {self.counts.sum()} corners, and `faceVertexIndices` has {len(self.indices)}"
            raise refusal(self.prim, "faceVertexCounts", fault)
        self.indices = self.indices[: self.counts.sum()]
        # For each corner of the export, that of the prim.
        self.corners: Integers | slice = slice(None)
        if self.get("orientation") == "leftHanded":
            faces, steps = steps_within(self.counts)
            self.corners = starts_of(self.counts)[faces] + -steps % self.counts[faces]

    def record(self, names: set[str], writer: FrameWriter) -> Record | None:
        points = self.points(self.frame)
        if points is None or not len(points) or not len(self.indices):
            return None
        self._check_range("faceVertexIndices", self.indices, len(points))
        triangles, faces = self._fans()
        uv = primvars.uv_name(self.leaf)
        found = primvars.varying(self.leaf, {*names, uv or ""}, self._sizes(points), self.frame, self.notices)
        record = {
            "positions": writer.store(points),
            "corner_verts": store_indices(self.indices[self.corners], writer),
            "triangles": store_indices(triangles, writer),
            "triangle_faces": store_indices(faces, writer),
            "has_fans": True,
            "attributes": [self._attribute(values, writer) for values in found],
            "active_uv": uv,
            "normals": self._normals(points, self.frame, writer),
        }
        if self.leaf.subsets:
            slots = np.zeros(len(self.counts), np.int32)
            for slot, subset in enumerate(self.leaf.subsets, 1):
                slots[self._faces(subset, "indices")] = slot
            record["triangle_materials"] = store_indices(slots[faces], writer)
        if self.scheme != "none":
            record |= {"cage": self._cage(len(points), writer), "is_smooth": self.scheme != "bilinear"}
        return record

    def moved(self, time: float, writer: FrameWriter) -> Record | None:
        points = self.points(time)
        if points is None:
            return None
        return {"positions": writer.store(points), "normals": self._normals(points, time, writer)}

    def triangles(self) -> Integers:
        return self.indices[self._fans()[0]]

    def _fans(self) -> tuple[Integers, Integers]:
        is_drawn = np.ones(len(self.counts), np.int32)
        is_drawn[self._faces(self.leaf.prim, "holeIndices")] = 0
        return fans(self.counts, is_drawn)

    def _sizes(self, points: Floats) -> dict[str, int]:
        return {
            "uniform": len(self.counts),
            "varying": len(points),
            "vertex": len(points),
            "faceVarying": len(self.indices),
        }

    def _attribute(self, values: primvars.Varying, writer: FrameWriter) -> Record:
        rows = values.rows[self.corners] if values.interpolation == "faceVarying" else values.rows
        record = primvars.stored(values.name, DOMAINS[values.interpolation], rows, writer)
        return record | {"is_smooth": values.interpolation in ("vertex", "faceVarying")}

    def _normals(self, points: Floats, time: float, writer: FrameWriter) -> Record | None:
        """A subdivision surface has its own."""
        if self.scheme != "none":
            return None
        # Those of another time may be of another topology.
        is_elsewhere = time != self.frame and not self._keeps_topology(time)
        found = primvars.built_in(
            self.leaf, "normals", 3, self._sizes(points), self.frame if is_elsewhere else time, self.notices
        )
        if found is None:
            return None
        rows, is_by_point = found.rows, found.interpolation in ("vertex", "varying")
        if found.interpolation in ("constant", "uniform"):
            rows = np.repeat(np.broadcast_to(rows, (len(self.counts), 3)), self.counts, 0)
        if self.leaf.skin and (rest := self.rest_points(time)) is not None:
            turns = self.leaf.skin.turns(rest, time)
            rows = np.einsum("ni,nij->nj", rows, turns if is_by_point else turns[self.indices])
        return primvars.stored(
            "", "point" if is_by_point else "corner", rows if is_by_point else rows[self.corners], writer
        )

    def _faces(self, owner: Prim, name: str) -> Integers:
        faces = integers(owner.GetAttribute(name).Get(self.frame))
        is_there = (faces >= 0) & (faces < len(self.counts))
        if not is_there.all():
            self.notices.add("warning", f"<{owner.GetPath()}>: `{name}` names faces that the mesh lacks")
        return faces[is_there]

    def _check_range(self, name: str, indices: Integers, count: int) -> None:
        if len(wrong := indices[(indices < 0) | (indices >= count)]):
            raise refusal(self.prim, name, f"names point {wrong[0]}, and there are {count}")

    def _cage(self, points: int, writer: FrameWriter) -> Record:
        if self.scheme == "loop":
            self.notices.unsupported(f"<{self.leaf.path}>: Loop's subdivision is rendered as Catmull and Clark's")
        if (boundary := self.get("interpolateBoundary")) == "none":
            self.notices.unsupported(f"<{self.leaf.path}>: the faces at its boundary are drawn, as with `edgeOnly`")
        lengths, chains = self.integers("creaseLengths"), self.integers("creaseIndices")
        sharpness = floats(self.get("creaseSharpnesses"))
        creases, steps = steps_within(np.maximum(lengths - 1, 0))
        if (
            lengths.sum() != len(chains)
            or lengths.min(initial=0) < 0
            or len(sharpness) not in (len(lengths), len(creases))
        ):
            raise refusal(self.prim, "creaseLengths", "does not fit `creaseIndices` and `creaseSharpnesses`")
        corners, corner_sharpness = self.integers("cornerIndices"), floats(self.get("cornerSharpnesses"))
        if len(corners) != len(corner_sharpness):
            raise refusal(self.prim, "cornerIndices", "and `cornerSharpnesses` differ in length")
        self._check_range("creaseIndices", chains, points)
        self._check_range("cornerIndices", corners, points)
        cage = {
            "scheme": "linear" if self.scheme == "bilinear" else "catmull_clark",
            "keeps_corners": boundary == "edgeAndCorner",
            "uv_rule": UV_RULES.get(str(self.get("faceVaryingLinearInterpolation")), "keep_junctions"),
            "space": "level",
            "face_sizes": store_indices(self.counts, writer),
        }
        if len(creases):
            first = starts_of(lengths)[creases] + steps
            cage["crease_edges"] = store_indices(np.stack([chains[first], chains[first + 1]], 1), writer)
            cage["edge_sharpness"] = writer.store(sharpness if len(sharpness) == len(creases) else sharpness[creases])
        if len(corners):
            cage |= {"crease_points": store_indices(corners, writer), "point_sharpness": writer.store(corner_sharpness)}
        return cage
