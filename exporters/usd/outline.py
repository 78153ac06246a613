"""One walk over the stage, which finds what is drawn, and what of it may change. Frames then read only that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdShade

from common.records import Notices

from . import skinning
from .values import Attribute, Floats, Prim, refusal

MOST_DEPTH = 500
CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier & Usd.PrimIsLoaded)
SHAPES = ("Sphere", "Cube", "Cylinder", "Cylinder_1", "Cone", "Capsule", "Capsule_1", "Plane", "CylinderLight")
GEOMETRY = ("Mesh", "BasisCurves", "Points", "Volume", *SHAPES)
LAMPS = ("SphereLight", "DiskLight", "RectLight", "DistantLight", "PortalLight")
DOMES = ("DomeLight", "DomeLight_1")
# Nothing under these is drawn.
UNSEEN = ("Material", "Shader", "NodeGraph", "GeomSubset", "RenderProduct", "RenderVar", "SkelAnimation", "BlendShape")
OWN_VISIBILITY = re.compile(r"primvars:(karma|ri|arnold|moonray):.*(visib|matte|holdout)", re.IGNORECASE)


class Place:
    """A transform: a constant one, under the nearest ancestor that may move."""

    def __init__(self, local: Gf.Matrix4d, mover: "Mover | None") -> None:
        self.local = local
        self.mover = mover

    def at(self, time: float) -> Gf.Matrix4d:
        return self.local * self.mover.at(time) if self.mover else self.local

    def rows(self, time: float) -> Floats:
        """As a list of one matrix."""
        return np.array(self.at(time))[None]


class Mover:
    def __init__(self, prim: UsdGeom.Xformable, operations: list[UsdGeom.XformOp], above: Place) -> None:
        self.prim = prim
        self.operations = operations
        self.above = above
        self.latest: tuple[float | None, Gf.Matrix4d] = None, None

    def at(self, time: float) -> Gf.Matrix4d:
        if self.latest[0] != time:
            self.latest = time, self.prim.GetLocalTransformation(self.operations, time) * self.above.at(time)
        return self.latest[1]


ORIGIN = Place(Gf.Matrix4d(1), None)


@dataclass(slots=True)
class Inherited:
    """What a prim hands down. It is copied to be changed."""

    place: Place = ORIGIN
    is_invisible: bool = False
    # The visibilities above it that may change.
    switches: tuple[Attribute, ...] = ()
    purpose: str = "default"
    primvars: dict[str, UsdGeom.Primvar] = field(default_factory=dict)
    blur_scale: float = 1.0
    # A value clip has values that no layer of the stage declares.
    has_clips: bool = False

    def is_shown(self, time: float) -> bool:
        return all(switch.Get(time) != "invisible" for switch in self.switches)


@dataclass(slots=True, eq=False)
class Leaf:
    """A prim that is drawn, gives light, or makes copies."""

    prim: Prim
    path: str
    kind: str
    state: Inherited
    # All its own. Those that are constant are in `state` too.
    primvars: dict[str, UsdGeom.Primvar]
    is_light: bool = False
    # For each slot, its faces and its material. The first is the prim's own.
    subsets: list[Prim] = field(default_factory=list)
    materials: list[Prim | None] = field(default_factory=list)
    skin: skinning.Skin | None = None
    # Of a point instancer.
    prototypes: list[list["Leaf"]] = field(default_factory=list)


class Outline:
    def __init__(self, stage: Usd.Stage, time: float, purposes: list[str], progress: Callable[[str], None]) -> None:
        self.stage = stage
        self.time = time
        self.purposes = purposes
        self.progress = progress
        self.notices = Notices()
        self.cameras: dict[str, Leaf] = {}
        self.clipped: list[Prim] = []
        self.skins: dict[Sdf.Path, skinning.Skin] = {}
        self.open_instancers: list[Sdf.Path] = []
        self.said: set[str] = set()
        # Those in point instancers too.
        self.everything: list[Leaf] = []
        self.leaves: list[Leaf] = []
        self._descend(stage.GetPseudoRoot(), Inherited(), self.leaves, 0)

    def bind(self, purposes: list[str]) -> None:
        """A binding for all purposes stands in for one that is lacking."""
        drawn = [leaf for leaf in self.everything if leaf.kind in GEOMETRY]
        prims = [prim for leaf in drawn for prim in (leaf.prim, *leaf.subsets)]
        purpose = next((it for it in purposes if it not in ("", "allPurpose")), "")
        found = iter(UsdShade.MaterialBindingAPI.ComputeBoundMaterials(prims, purpose)[0])
        for leaf in drawn:
            leaf.materials = [next(found).GetPrim() or None for _ in range(1 + len(leaf.subsets))]

    def _descend(self, prim: Prim, state: Inherited, leaves: list[Leaf], depth: int) -> None:
        if depth > MOST_DEPTH:
            raise refusal(prim, prim.GetName(), f"is over {MOST_DEPTH} prims deep")
        for child in prim.GetFilteredChildren(CHILDREN):
            if child.GetSpecifier() != Sdf.SpecifierClass:
                self._visit(child, state, leaves, depth + 1)

    def _visit(self, prim: Prim, above: Inherited, leaves: list[Leaf], depth: int) -> None:
        kind, path = prim.GetTypeName(), str(prim.GetPath())
        if has_clips := prim.HasAuthoredMetadata("clips"):
            self.clipped.append(prim)
        if kind in UNSEEN:
            return
        self.progress(f"<{path}>")
        names = prim.GetAuthoredPropertyNames()
        primvars = {}
        if any(name.startswith("primvars:") for name in names):
            primvars = {it.GetPrimvarName(): it for it in UsdGeom.PrimvarsAPI(prim).GetPrimvarsWithAuthoredValues()}
        state = self._inherit(prim, replace(above, has_clips=True) if has_clips else above, names, primvars)
        leaf = Leaf(prim, path, kind, state, primvars, prim.HasAPI(UsdLux.LightAPI))
        if kind == "Camera" and not self.open_instancers:
            self.cameras[path] = leaf
        if kind == "SkelRoot":
            self.skins |= skinning.skins_under(prim)
        if not state.is_invisible and state.purpose in self.purposes:
            self._name_lacking(leaf, names)
            if kind in (*GEOMETRY, *LAMPS, *DOMES, "PointInstancer"):
                self._complete(leaf, depth)
                leaves.append(leaf)
                self.everything.append(leaf)
        if kind != "PointInstancer":
            self._descend(prim, state, leaves, depth)

    def _inherit(self, prim: Prim, above: Inherited, names: list[str], primvars: dict[str, Any]) -> Inherited:
        changes: dict[str, Any] = {}
        if "xformOpOrder" in names and (xformable := UsdGeom.Xformable(prim)):
            operations = xformable.GetOrderedXformOps()
            parent = ORIGIN if xformable.GetResetXformStack() else above.place
            if xformable.TransformMightBeTimeVarying(operations):
                changes["place"] = Place(ORIGIN.local, Mover(xformable, operations, parent))
            else:
                local = xformable.GetLocalTransformation(operations, self.time)
                changes["place"] = Place(local * parent.local, parent.mover)
        if (above.has_clips or "visibility" in names) and (visibility := prim.GetAttribute("visibility")):
            if visibility.ValueMightBeTimeVarying():
                changes["switches"] = (*above.switches, visibility)
            elif visibility.Get(self.time) == "invisible":
                changes["is_invisible"] = True
        if "purpose" in names and (purpose := prim.GetAttribute("purpose")).HasAuthoredValue():
            changes["purpose"] = purpose.Get()
        if "motion:blurScale" in names and (scale := prim.GetAttribute("motion:blurScale").Get(self.time)) is not None:
            changes["blur_scale"] = scale
        if primvars:
            # One that is not constant hides its ancestors', and is not handed down.
            kept = {name: it for name, it in above.primvars.items() if name not in primvars}
            changes["primvars"] = kept | {
                name: it for name, it in primvars.items() if it.GetInterpolation() == "constant"
            }
        return replace(above, **changes) if changes else above

    def _complete(self, leaf: Leaf, depth: int) -> None:
        prim = leaf.prim
        leaf.skin = self.skins.get(prim.GetPath()) if self.skins else None
        if leaf.kind == "Mesh" and prim.GetFilteredChildrenNames(CHILDREN):
            subsets = [it for it in prim.GetFilteredChildren(CHILDREN) if it.GetTypeName() == "GeomSubset"]
            leaf.subsets = [it for it in subsets if _binds_faces(it)]
        if leaf.kind != "PointInstancer":
            return
        if prim.GetPath() in self.open_instancers:
            raise refusal(prim, "prototypes", "has the instancer itself among them")
        self.open_instancers.append(prim.GetPath())
        for target in UsdGeom.PointInstancer(prim).GetPrototypesRel().GetForwardedTargets():
            if not (root := self.stage.GetPrimAtPath(target)):
                raise refusal(prim, "prototypes", f"names <{target}>, which is not there")
            leaf.prototypes.append([])
            if root.IsActive():
                state = Inherited(purpose=leaf.state.purpose, has_clips=True, blur_scale=leaf.state.blur_scale)
                state.primvars = _primvars_between(prim, root)
                self._visit(root, state, leaf.prototypes[-1], depth + 1)
        self.open_instancers.pop()

    def _name_lacking(self, leaf: Leaf, names: list[str]) -> None:
        prim, kind = leaf.prim, leaf.kind
        if kind and kind not in (*GEOMETRY, *LAMPS, *DOMES, "Xform", "Scope", "PointInstancer", "SkelRoot", "Skeleton"):
            is_unknown = prim.GetPrimTypeInfo().GetSchemaType().isUnknown
            is_drawn = prim.IsA(UsdGeom.Boundable) or prim.IsA(UsdLux.LightFilter) or leaf.is_light
            if is_unknown or is_drawn:
                self._say_once(kind, "unsupported", f"<{leaf.path}> is left out, as is any other {kind}")
        for name in names:
            if name.startswith("material:binding") and ":collection:" not in name:
                relationship = prim.GetRelationship(name)
                for target in relationship.GetForwardedTargets() if relationship else ():
                    if not self.stage.GetPrimAtPath(target):
                        self._say_once(
                            str(target), "warning", f"<{leaf.path}> is bound to <{target}>, which is not there"
                        )
            elif not leaf.is_light and OWN_VISIBILITY.match(name):
                self._say_once(name, "unsupported", f"<{leaf.path}>: `{name}` is left out; use `objects` or `holdouts`")
            elif name == "model:drawMode" and prim.GetAttribute(name).Get() in ("origin", "bounds", "cards"):
                self._say_once(name, "info", f"<{leaf.path}> is rendered in full, as is any model with a draw mode")

    def _say_once(self, subject: str, kind: str, message: str) -> None:
        if subject not in self.said:
            self.said.add(subject)
            self.notices.add(kind, message)


def _primvars_between(instancer: Prim, root: Prim) -> dict[str, UsdGeom.Primvar]:
    """Those that a prototype inherits from the prims that hold it inside its instancer."""
    inherited = UsdGeom.PrimvarsAPI(root.GetParent()).FindInheritablePrimvars()
    is_inside = (it for it in inherited if it.GetAttr().GetPrimPath().GetParentPath().HasPrefix(instancer.GetPath()))
    return {it.GetPrimvarName(): it for it in is_inside}


def _binds_faces(subset: Prim) -> bool:
    is_bound = any(name.startswith("material:binding") for name in subset.GetAuthoredPropertyNames())
    is_of_family = subset.GetAttribute("familyName").Get() == "materialBind"
    return subset.GetAttribute("elementType").Get() == "face" and (is_bound or is_of_family)
