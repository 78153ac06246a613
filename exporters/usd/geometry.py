"""What meshes, curves, points and shapes have in common."""

import math

import numpy as np
from pxr import UsdGeom

from common.records import Notices, Record
from common.writer import FrameWriter

from .outline import Leaf
from .values import Attribute, Floats, Integers, floats, integers, starts_of, steps_within

TOPOLOGY = ("faceVertexCounts", "faceVertexIndices", "curveVertexCounts", "ids")


class Geometry:
    """A prim with the topology that it has at a frame."""

    def __init__(self, leaf: Leaf, frame: float, notices: Notices) -> None:
        self.leaf = leaf
        self.prim = leaf.prim
        self.frame = frame
        self.notices = notices

    def record(self, primvars: set[str], writer: FrameWriter) -> Record | None:
        """None if there is nothing to draw."""
        raise NotImplementedError

    def moved(self, time: float, writer: FrameWriter) -> Record | None:
        """The positions and normals of its record at another time, if those can be told."""
        return None

    def integers(self, name: str) -> Integers:
        return integers(self.prim.GetAttribute(name).Get(self.frame))

    def get(self, name: str) -> object:
        return self.prim.GetAttribute(name).Get(self.frame)

    def rest_points(self, time: float) -> Floats | None:
        """From velocities if there are any, and else between samples that have the frame's topology."""
        based = UsdGeom.PointBased(self.prim)
        own = floats(based.GetPointsAttr().Get(self.frame), 3)
        if based.GetVelocitiesAttr().HasAuthoredValue():
            points = floats(based.ComputePointsAtTime(time, self.frame), 3)
            is_carried = len(based.GetVelocitiesAttr().Get(self.frame) or ()) == len(own) == len(points)
            if is_carried:
                return points + timeless_travel(based.GetPointsAttr(), time - self.frame)
        if time == self.frame:
            return own
        points = floats(based.GetPointsAttr().Get(time), 3)
        return points if len(points) == len(own) and self._keeps_topology(time) else None

    def points(self, time: float) -> Floats | None:
        points = self.rest_points(time)
        return self.leaf.skin.points(points, time) if self.leaf.skin and points is not None and len(points) else points

    def _keeps_topology(self, time: float) -> bool:
        attributes = [it for name in TOPOLOGY if (it := self.prim.GetAttribute(name)) and it.ValueMightBeTimeVarying()]
        return all(it.Get(at(time)) == it.Get(self.frame) for it in attributes for at in (math.floor, math.ceil))


def timeless_travel(places: Attribute, frames: float) -> Floats:
    """How far velocities carry places that have no time samples, as in a single frame. USD leaves those still."""
    prim, count = places.GetPrim(), len(places.Get() or ())
    seconds = frames / prim.GetStage().GetTimeCodesPerSecond()
    travel = np.zeros((1, 3), np.float32)
    for name, factor in (("velocities", seconds), ("accelerations", seconds**2 / 2)):
        rates = prim.GetAttribute(name)
        if places.GetNumTimeSamples() or rates.GetNumTimeSamples() or len(rates.Get() or ()) != count:
            break
        travel = travel + floats(rates.Get(), 3) * np.float32(factor)
    return travel


def fans(counts: Integers, is_drawn: Integers | None = None) -> tuple[Integers, Integers]:
    """The corners of each triangle, and its face. tilefarm cuts a concave face anew."""
    sizes = np.maximum(counts - 2, 0)
    faces, steps = steps_within(sizes if is_drawn is None else sizes * is_drawn)
    first = starts_of(counts)[faces]
    return np.stack([first, first + steps + 1, first + steps + 2], 1), faces


def store_indices(values: Integers, writer: FrameWriter) -> Record:
    return writer.store(values.astype(np.uint32))


def without_faces(positions: Floats, writer: FrameWriter) -> Record:
    nothing = np.zeros((0, 3), np.uint32)
    return {
        "positions": writer.store(floats(positions, 3)),
        "corner_verts": writer.store(nothing[:, 0]),
        "triangles": writer.store(nothing),
    }
