"""UsdGeomBasisCurves and UsdGeomPoints."""

import numpy as np

from common.records import Notices, Record
from common.writer import FrameWriter

from . import primvars
from .geometry import Geometry, store_indices, without_faces
from .outline import Leaf
from .values import Floats, Integers, floats, refusal, starts_of, steps_within

# The weights of four controls are [t^3, t^2, t, 1] times one of these.
BASES = {
    "linear": np.array([[0, 0, 0, 0], [0, 0, 0, 0], [0, -1, 1, 0], [0, 1, 0, 0]]),
    "bezier": np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 3, 0, 0], [1, 0, 0, 0]]),
    "bspline": np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6,
    "catmullRom": np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2,
}
# A cubic segment is sampled this often, and tilefarm draws a spline through the samples. Fur gets the fewest.
MOST_SAMPLES, FEWEST_SAMPLES, SAMPLES_OF_PRIM = 16, 2, 1_000_000


class Points(Geometry):
    def record(self, names: set[str], writer: FrameWriter) -> Record | None:
        points = self.points(self.frame)
        if points is None or not len(points):
            return None
        sizes = dict.fromkeys(("vertex", "varying", "faceVarying"), len(points))
        widths = primvars.built_in(self.leaf, "widths", 1, sizes, self.frame, self.notices)
        radii = np.broadcast_to(widths.rows[:, 0] if widths else np.float32(1), len(points)) / 2
        uv = primvars.uv_name(self.leaf)
        found = primvars.varying(self.leaf, {*names, uv or ""}, sizes, self.frame, self.notices)
        spread = [(it.name, np.broadcast_to(it.rows, (len(points), it.rows.shape[1]))) for it in found]
        return without_faces(points, writer) | {
            "rounds": {"form": "spheres", "radii": writer.store(floats(radii)), "pieces": 1},
            "attributes": [primvars.stored(name, "point", rows, writer) for name, rows in spread],
            "active_uv": uv,
        }

    def moved(self, time: float, writer: FrameWriter) -> Record | None:
        points = self.points(time)
        return None if points is None else {"positions": writer.store(points)}


class Curves(Geometry):
    """Tubes, or with normals flat ribbons."""

    def __init__(self, leaf: Leaf, frame: float, notices: Notices) -> None:
        super().__init__(leaf, frame, notices)
        self.counts = counts = self.integers("curveVertexCounts")
        self.basis = "linear" if self.get("type") == "linear" else str(self.get("basis"))
        if self.basis not in BASES or counts.min(initial=0) < 0:
            raise refusal(self.prim, "basis", f"is `{self.basis}`, or `curveVertexCounts` is negative")
        self.is_periodic = self.get("wrap") == "periodic"
        self.reaches_ends = self.basis == "linear" or (self.get("wrap") == "pinned" and self.basis != "bezier")
        self.stride = 3 if self.basis == "bezier" else 1
        if self.is_periodic:
            segments = counts // self.stride
        else:
            segments = counts - 1 if self.reaches_ends else (counts - 4) // self.stride + 1
        self.segments = np.maximum(segments, 0)
        self.ends = self.segments + (not self.is_periodic)
        self.sizes = {"uniform": len(counts), "vertex": int(counts.sum())}
        self.sizes |= dict.fromkeys(("varying", "faceVarying"), int(self.ends.sum()))

        each = SAMPLES_OF_PRIM // max(int(self.segments.sum()), 1)
        each = 1 if self.basis == "linear" else min(max(each, FEWEST_SAMPLES), MOST_SAMPLES)
        self.samples = np.where(self.segments > 0, self.segments * each + 1, 0)
        self.curve, steps = steps_within(self.samples)
        self.segment = np.minimum(steps // each, self.segments[self.curve] - 1)
        self.along = (steps / each - self.segment).astype(np.float32)

    def record(self, names: set[str], writer: FrameWriter) -> Record | None:
        controls = self.points(self.frame)
        if controls is None or not len(controls) or not len(self.curve):
            return None
        if self.sizes["vertex"] > len(controls):
            fault = f"asks for {self.sizes['vertex']} points, and there are {len(controls)}"
            raise refusal(self.prim, "curveVertexCounts", fault)
        uv = primvars.uv_name(self.leaf)
        found = list(primvars.varying(self.leaf, {*names, uv or ""}, self.sizes, self.frame, self.notices))
        positions, copies = self._positions(controls), 1
        if len(positions) == len(self.curve):
            rounds = {
                "form": "tubes",
                "radii": writer.store(floats(self._radii())),
                "sizes": store_indices(self.samples[self.samples > 0], writer),
            }
            record = without_faces(positions, writer) | {
                "rounds": rounds | {"pieces": 1 if self.basis == "linear" else 4}
            }
        else:
            record, copies = self._ribbons(positions, writer), 2
        attributes = [
            primvars.stored(it.name, "point", np.repeat(self._sampled(it), copies, 0), writer) for it in found
        ]
        return record | {"attributes": attributes, "active_uv": uv}

    def moved(self, time: float, writer: FrameWriter) -> Record | None:
        controls = self.points(time)
        return None if controls is None else {"positions": writer.store(self._positions(controls))}

    def _positions(self, controls: Floats) -> Floats:
        """A ribbon has two for each sample."""
        centres = self._on_basis(controls)
        normals = primvars.built_in(self.leaf, "normals", 3, self.sizes, self.frame, self.notices)
        if normals is None:
            return centres
        own, first = np.arange(len(centres)), starts_of(self.samples)[self.curve]
        ahead = centres[np.minimum(own + 1, first + self.samples[self.curve] - 1)] - centres[np.maximum(own - 1, first)]
        across = np.cross(ahead, self._sampled(normals))
        across *= self._radii() / np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-30)
        return floats(np.stack([centres - across, centres + across], 1), 3)

    def _radii(self) -> Floats:
        widths = primvars.built_in(self.leaf, "widths", 1, self.sizes, self.frame, self.notices)
        return self._sampled(widths or primvars.Varying("", "constant", np.ones((1, 1), np.float32))) / 2

    def _ribbons(self, positions: Floats, writer: FrameWriter) -> Record:
        left = 2 * np.flatnonzero(self.curve[1:] == self.curve[:-1])
        return {
            "positions": writer.store(positions),
            "corner_verts": store_indices(np.arange(len(positions)), writer),
            "triangles": store_indices((left[:, None] + np.array([0, 1, 3, 0, 3, 2])).reshape(-1, 3), writer),
            "is_smooth": True,
        }

    def _sampled(self, values: primvars.Varying) -> Floats:
        rows = values.rows
        if values.interpolation == "vertex":
            return self._on_basis(rows)
        if values.interpolation in ("constant", "uniform"):
            return np.broadcast_to(rows, (len(self.counts), rows.shape[1]))[self.curve]
        first, ends = starts_of(self.ends)[self.curve], self.ends[self.curve]
        before, after = (rows[first + (self.segment + step) % ends] for step in (0, 1))
        return floats(before + (after - before) * self.along[:, None], rows.shape[1])

    def _on_basis(self, rows: Floats) -> Floats:
        weights = np.vander(self.along, 4) @ BASES[self.basis].astype(np.float32)
        counts, lowest = self.counts[self.curve], self.segment * self.stride - self.reaches_ends
        if not self.is_periodic:
            # A pinned curve has a phantom control beyond each end, in line with the last two.
            for is_phantom, (own, end, inner) in ((lowest < 0, (0, 1, 2)), (lowest + 3 >= counts, (3, 2, 1))):
                weight = weights[:, own] * is_phantom
                weights[:, own] -= weight
                weights[:, end] += 2 * weight
                weights[:, inner] -= weight
        first: Integers = starts_of(self.counts)[self.curve]
        parts = (rows[first + (lowest + step) % counts] * weights[:, step, None] for step in range(4))
        return floats(sum(parts), rows.shape[1])
