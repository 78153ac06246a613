"""Where a frame's copies, cameras and vertices are at other times: across the shutter, or a frame away."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.records import Record

from . import settings
from .contents import Contents, Kind, kind_of
from .copies import Copies, geometry_of, has_hair
from .rna import Struct

MOST_STEPS = 7
OPENS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}


def shutter(scene: Struct, view_layer: Struct, asked: list[float] | None) -> tuple[float, float] | None:
    """When it opens and closes, in frames from the frame."""
    if asked is not None:
        return (asked[0], asked[1]) if asked[0] != asked[1] else None
    length = scene.render.motion_blur_shutter
    if not (scene.render.use_motion_blur and view_layer.use_motion_blur and length > 0):
        return None
    opens = OPENS[scene.render.motion_blur_position] * length
    return opens, opens + length


@dataclass
class Blur:
    """What an object lets motion blur do to its copies."""

    moves: bool
    deforms: bool
    steps: int


def _blur(shown: Struct, instancer: Struct | None) -> Blur:
    both = [it.cycles for it in (shown, instancer) if it is not None]
    moves = all(it.use_motion_blur for it in both)
    deforms = moves and all(it.use_deform_motion for it in both)
    return Blur(moves, deforms, max(it.motion_steps for it in both) if moves else 1)


class Motion:
    """Made while Blender is at the frame. Its methods then take Blender elsewhere."""

    def __init__(self, contents: Contents, cameras: list[Record]) -> None:
        self.cameras = cameras
        self.contents = contents
        self.session = contents.memory.session
        self.frame = self.session.time
        self.keys = _keys(contents.copies, contents.ids)
        self.blurs = [_blur(kind.shown, kind.instancer) for kind in contents.copies.kinds]
        self.first_rows = np.unique(contents.copies.kind, return_index=True)[1]
        camera = self.session.source.active_camera()
        drawn = [
            blur
            for blur, kind in zip(self.blurs, contents.copies.kinds, strict=True)
            if kind.table or kind.hair is not None
        ]
        self.steps = max((blur.steps for blur in [*drawn, *([_blur(camera, None)] if camera else [])]), default=1)

    def across(self, opens: float, closes: float) -> list[Record]:
        parts = 2 ** min(self.steps, MOST_STEPS)
        return [self._step(opens + (closes - opens) * part / parts, is_blur=True) for part in range(parts + 1)]

    def neighbours(self) -> list[Record]:
        return [self._step(time, is_blur=False) for time in (-1.0, 1.0)]

    def _step(self, time: float, is_blur: bool) -> Record:
        contents = self.contents
        if time == 0:
            return {"time": time, "cameras": self.cameras}
        self.session.go_to(self.frame + time)
        shapes: dict[tuple[int, bool], Record] = {}
        meshes, layer = contents.memory.meshes, contents.depsgraph.view_layer_eval

        def describe(copy: Struct) -> Kind:
            kind = kind_of(copy)
            if geometry_of(copy, layer) in ("mesh", "rounds"):
                contents.memory.progress(f"the motion of object `{copy.object.name}`")
                shapes[id(kind), False] = meshes.shape(copy.object.data, kind.names[0], contents.writer)
            if has_hair(copy, layer):
                shapes[id(kind), True] = meshes.hair_shape(kind.shown, contents.writer, contents.pulse(kind.shown))
            return kind

        then = contents.memory.walker.walk(describe)
        match = _match(self.keys, _keys(then, then.persistent_ids()))
        follows = match >= 0
        if is_blur:
            follows &= np.array([blur.moves for blur in self.blurs], np.bool_)[contents.copies.kind]
        matrices = contents.matrices.copy()
        matrices[follows] = then.matrices()[match[follows]]
        step: Record = {"time": time, "cameras": settings.cameras(self.session.source, self.session.depsgraph)}
        for name, rows in contents.rows.items():
            if not np.array_equal(matrices[rows], contents.matrices[rows]):
                step[name] = contents.writer.store(matrices[rows])

        moved: dict[int, Record] = {}
        for kind, blur, row in zip(contents.copies.kinds, self.blurs, self.first_rows, strict=True):
            if match[row] < 0 or (is_blur and not blur.deforms):
                continue
            for mesh, is_hair in ((kind.mesh, False), (kind.hair, True)):
                shape = shapes.get((id(then.kinds[then.kind[match[row]]]), is_hair))
                if mesh is not None and shape and (deformed := _deformed(contents.meshes.items[mesh], shape)):
                    moved.setdefault(mesh, {"mesh": mesh, **deformed})
        return step | {"meshes": [moved[mesh] for mesh in sorted(moved)]}


def _deformed(mesh: Record, shape: Record) -> Record | None:
    """As in Cycles, a velocity takes the place of steps, and a mesh that gains or loses points stands still."""
    positions, normals = shape["positions"], shape["normals"]
    if "velocity" in mesh or positions == mesh["positions"] or positions["count"] != mesh["positions"]["count"]:
        return None
    layouts = [it and (it["domain"], it["values"]["count"]) for it in (normals, mesh["normals"])]
    return {"positions": positions, "normals": normals if layouts[0] == layouts[1] else mesh["normals"]}


def _keys(copies: Copies[Kind], ids: NDArray[np.int32]) -> NDArray[Any]:
    """For each row, bytes that tell it from the others."""
    names = copies.spread(lambda kind: kind.names, np.uint32).reshape(-1, 2)
    rows = np.hstack([names, ids.view(np.uint32)])
    return rows.view(f"V{rows.shape[1] * rows.itemsize}").reshape(-1)


def _match(now: NDArray[Any], then: NDArray[Any]) -> NDArray[np.intp]:
    """For each of `now`, its place in `then`, or -1."""
    if np.array_equal(now, then):
        return np.arange(len(now))
    places = {key: place for place, key in enumerate(then.tolist())}
    return np.array([places.get(key, -1) for key in now.tolist()], np.intp)
