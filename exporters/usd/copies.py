"""Where each prim is drawn: once, or wherever point instancers put it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from pxr import UsdGeom

from common.failure import Failure
from common.records import Notices

from . import primvars
from .geometry import timeless_travel
from .outline import Leaf
from .values import Floats, Integers, integers, refusal

MOST_COPIES = 10_000_000
PLACING = ("positions", "orientations", "orientationsf", "scales")
COUNTING = ("protoIndices", "ids", "invisibleIds")
CARRYING = ("velocities", "angularVelocities")


@dataclass(slots=True)
class Copies:
    """Those of one prim."""

    leaf: Leaf
    matrices: Floats
    # The constant primvars that materials read. Each has one row, or one for each copy.
    primvars: dict[str, Floats]
    moves: bool
    changes: bool
    # The outermost.
    instancer: Leaf | None = None


class Placer:
    """At any time, it gives the copies that there are at the frame, in the same order."""

    def __init__(self, frame: float, offset: float, wanted: Callable[[Leaf], set[str]], notices: Notices) -> None:
        self.frame = frame
        self.offset = offset
        self.wanted = wanted
        self.notices = notices

    def place(self, leaves: list[Leaf]) -> Iterator[Copies]:
        for leaf in leaves:
            state = leaf.state
            if not state.is_shown(self.frame):
                continue
            time = self.frame + self.offset * state.blur_scale
            own = Copies(leaf, state.place.rows(time), {}, state.place.mover is not None, bool(state.switches))
            if leaf.kind == "PointInstancer":
                yield from self._scatter(own, time)
            else:
                own.primvars = self._constants(leaf, self.wanted(leaf))
                yield own

    def _constants(self, leaf: Leaf, names: set[str]) -> dict[str, Floats]:
        found = ((name, leaf.state.primvars[name]) for name in names & leaf.state.primvars.keys())
        return {name: rows[:1] for name, it in found if (rows := primvars.rows_of(it, self.frame)) is not None}

    def _scatter(self, own: Copies, time: float) -> Iterator[Copies]:
        leaf, instancer = own.leaf, UsdGeom.PointInstancer(own.leaf.prim)
        choices = integers(instancer.GetProtoIndicesAttr().Get(self.frame))
        if not len(choices):
            return
        if len(wrong := choices[(choices < 0) | (choices >= len(leaf.prototypes))]):
            raise refusal(leaf.prim, "protoIndices", f"names prototype {wrong[0]} of {len(leaf.prototypes)}")
        matrices = self._transforms(instancer, time, len(choices)) @ own.matrices
        shown = np.asarray(instancer.ComputeMaskAtTime(self.frame) or True, bool)
        if shown.size not in (1, len(choices)):
            raise refusal(leaf.prim, "ids", f"has {shown.size} values for {len(choices)} instances")
        members = _grouped(np.where(shown, choices, -1), len(leaf.prototypes))
        inner = [
            (it, rows)
            for rows, under in zip(members, leaf.prototypes, strict=True)
            if len(rows)
            for it in self.place(under)
        ]
        if (count := sum(len(it.matrices) * len(rows) for it, rows in inner)) > MOST_COPIES:
            raise Failure("input", f"<{leaf.path}>: {count} instances are over the limit of {MOST_COPIES}; make fewer")

        names = {name for it, _ in inner for name in self.wanted(it.leaf)}
        sizes = dict.fromkeys(("uniform", "varying", "vertex", "faceVarying"), len(choices))
        columns = self._constants(leaf, names)
        columns |= {it.name: it.rows for it in primvars.varying(leaf, names, sizes, self.frame, self.notices)}
        changes = own.changes or _any_varies(leaf, COUNTING + PLACING[:1])
        moves = (
            own.moves
            or _any_varies(leaf, PLACING)
            or any(leaf.prim.GetAttribute(it).HasAuthoredValue() for it in CARRYING)
        )
        for it, rows in inner:
            # The nearest to the prim wins.
            outer = {name: _each(values, rows, len(it.matrices)) for name, values in columns.items()}
            nearer = {
                name: values if len(values) == 1 else np.tile(values, (len(rows), 1))
                for name, values in it.primvars.items()
            }
            placed = (it.matrices[None] @ matrices[rows, None]).reshape(-1, 4, 4)
            yield Copies(it.leaf, placed, outer | nearer, moves or it.moves, changes or it.changes, leaf)

    def _transforms(self, instancer: UsdGeom.PointInstancer, time: float, count: int) -> Floats:
        """Where another time has other instances and no velocities lead there, they stay where they are."""
        prim, frame = instancer.GetPrim(), self.frame
        ids = instancer.GetIdsAttr()
        is_carried = instancer.GetVelocitiesAttr().HasAuthoredValue()
        is_other = (
            ids.ValueMightBeTimeVarying()
            and not is_carried
            and any(ids.Get(at(time)) != ids.Get(frame) for at in (np.floor, np.ceil))
        )
        for at in (frame if is_other else time, frame):
            found = instancer.ComputeInstanceTransformsAtTime(
                at, frame, instancer.ExcludeProtoXform, instancer.IgnoreMask
            )
            if len(found) == count:
                matrices = np.array(found)
                matrices[:, 3, :3] += timeless_travel(instancer.GetPositionsAttr(), at - frame)
                return matrices
        raise refusal(
            prim, "positions", f"or its orientations or scales do not have {count} values, as `protoIndices` has"
        )


def _any_varies(leaf: Leaf, names: tuple[str, ...]) -> bool:
    return any(leaf.prim.GetAttribute(name).ValueMightBeTimeVarying() for name in names)


def _grouped(choices: Integers, count: int) -> list[Integers]:
    """The instances of each prototype, in order."""
    order: Integers = np.argsort(choices, kind="stable")
    return np.split(order, np.searchsorted(choices[order], np.arange(count)))[1:]


def _each(values: Floats, rows: Integers, repeats: int) -> Floats:
    return values if len(values) == 1 else np.repeat(values[rows], repeats, 0)
