"""The built-in shapes, as meshes with exact normals."""

import numpy as np

from common.records import Record
from common.writer import FrameWriter

from . import primvars
from .geometry import Geometry, fans, store_indices
from .values import Floats, Integers, floats

AROUND = 64
# The columns that take a shape along Z to each axis, and keep its handedness.
AXES = {"X": [2, 0, 1], "Y": [1, 2, 0], "Z": [0, 1, 2]}
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])

# Points, their normals, the points of each quad, and the texture coordinates of its corners.
Quads = tuple[Floats, Floats, Integers, Floats]


class Shape(Geometry):
    def record(self, names: set[str], writer: FrameWriter) -> Record | None:
        points, normals, quads, uvs = self._quads(self.frame)
        triangles, _ = fans(np.full(len(quads), 4))
        for name in sorted(names & self.leaf.primvars.keys() - self.leaf.state.primvars.keys()):
            self.notices.unsupported(f"<{self.leaf.path}>: `{name}` is left out, since it is not constant on a shape")
        return {
            "positions": writer.store(points),
            "corner_verts": store_indices(quads.reshape(-1), writer),
            "triangles": store_indices(triangles, writer),
            "normals": primvars.stored("", "point", normals, writer),
            "attributes": [primvars.stored("st", "corner", uvs.reshape(-1, 2), writer)],
            "active_uv": "st",
        }

    def moved(self, time: float, writer: FrameWriter) -> Record | None:
        points, normals, *_ = self._quads(time)
        return {"positions": writer.store(points), "normals": primvars.stored("", "point", normals, writer)}

    def points(self, time: float) -> Floats:
        return self._quads(time)[0]

    def triangles(self) -> Integers:
        quads = self._quads(self.frame)[2]
        return quads.reshape(-1)[fans(np.full(len(quads), 4))[0]]

    def _quads(self, time: float) -> Quads:
        def size(*names: str) -> float:
            return float(next(it.Get(time) for name in names if (it := self.prim.GetAttribute(name))) or 0)

        kind, axis = self.leaf.kind.removesuffix("_1"), self.get("axis") if self.prim.HasAttribute("axis") else "Z"
        if kind == "Cube":
            parts = [_side(size("size") / 2, columns, sign) for columns in AXES.values() for sign in (1, -1)]
        elif kind == "Plane":
            # Its width is along X, or along Z if it faces X.
            extents = [size("width"), size("length")][:: 1 if axis == "Z" else -1]
            points, normals, quads, uvs = _side(0.5, AXES["Z"], 1)
            parts = [(points * [*extents, 0], normals, quads, uvs)]
        elif kind == "CylinderLight":
            # A line has no area to shine from.
            radius = max(size("inputs:radius"), size("inputs:length") * 1e-3 if self.get("inputs:normalize") else 0)
            parts, axis = [_turned(_wall(radius, radius, size("inputs:length") / 2))], "X"
        else:
            half = 0.0 if kind == "Sphere" else size("height") / 2
            bottom, top = size("radiusBottom", "radius"), 0.0 if kind == "Cone" else size("radiusTop", "radius")
            if kind in ("Sphere", "Capsule"):
                profiles = [_rounded(bottom, top, half)]
            else:
                lids = [[0, -half, 0, -1], [bottom, -half, 0, -1]], [[top, half, 0, 1], [0, half, 0, 1]]
                profiles = [_wall(bottom, top, half), *np.array(lids, float)]
            parts = [_turned(profile) for profile in profiles]
        offsets = np.cumsum([0, *(len(part[0]) for part in parts)])
        points, normals = (
            floats(np.concatenate([part[side] for part in parts])[:, AXES.get(str(axis), AXES["Z"])], 3)
            for side in (0, 1)
        )
        if skin := self.leaf.skin:
            points, normals = skin.points(points, time), np.einsum("ni,nij->nj", normals, skin.turns(points, time))
        quads = np.concatenate([part[2] + offset for part, offset in zip(parts, offsets, strict=False)])
        return points, normals, quads, np.concatenate([part[3] for part in parts])


def _side(half: float, columns: list[int], sign: int) -> Quads:
    points = np.column_stack([2 * SQUARE - 1, np.ones(4)]) * [sign, 1, sign] * half
    return points[:, columns], np.tile([0.0, 0.0, sign], (4, 1))[:, columns], np.arange(4)[None], SQUARE[None] * 1.0


def _wall(bottom: float, top: float, half: float) -> Floats:
    normal = [2 * half, bottom - top]
    return np.array([[bottom, -half, *normal], [top, half, *normal]])


def _rounded(bottom: float, top: float, half: float) -> Floats:
    """Two balls, and the cone that touches both."""
    waist = np.arcsin(np.clip((bottom - top) / (2 * half), -1, 1)) if half else 0.0
    arcs = []
    for radius, centre, start, end in ((bottom, -half, -np.pi / 2, waist), (top, half, waist, np.pi / 2)):
        angles = np.linspace(start, end, AROUND // 4 + 1)
        out, up = np.cos(angles).round(12), np.sin(angles)
        arcs.append(np.column_stack([radius * out, centre + radius * up, out, up]))
    return np.concatenate([arcs[0], arcs[1] if half else arcs[1][1:]])


def _turned(profile: Floats) -> Quads:
    """Each row has a radius and a height, and those parts of the normal. It runs upwards round the outside."""
    angles = np.arange(AROUND) * (2 * np.pi / AROUND)

    def swept(out: Floats, up: Floats) -> Floats:
        return np.stack([np.outer(out, np.cos(angles)), np.outer(out, np.sin(angles)), np.outer(up, angles * 0 + 1)], 2)

    cells = np.stack(np.meshgrid(np.arange(AROUND), np.arange(len(profile) - 1)), 2).reshape(-1, 1, 2) + SQUARE
    points, normals = (swept(*profile.T[part : part + 2]).reshape(-1, 3) for part in (0, 2))
    return points, normals, cells[..., 1] * AROUND + cells[..., 0] % AROUND, cells / [AROUND, len(profile) - 1]
