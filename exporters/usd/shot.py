"""UsdRender's settings, products and vars, and the cameras."""

import math

from pxr import Sdf, Usd, UsdGeom, UsdRender

from common.failure import Failure
from common.records import Notices, Record

from .outline import Leaf
from .values import Prim, dump, plain, refusal, rows_of

SHARED = ["resolution", "pixelAspectRatio", "aspectRatioConformPolicy", "dataWindowNDC"]
SHARED += ["disableMotionBlur", "instantaneousShutter", "disableDepthOfField"]
OWN = ["includedPurposes", "materialBindingPurposes", "renderingColorSpace"]
CAMERA = ["projection", "focalLength", "clippingRange", "clippingPlanes", "fStop", "focusDistance"]
CAMERA += ["horizontalAperture", "verticalAperture", "horizontalApertureOffset", "verticalApertureOffset"]
CAMERA += ["shutter:open", "shutter:close"]


def frame_range(stage: Usd.Stage) -> tuple[int, int]:
    """A stage that has none is rendered at time 1, and so is one whose range is not made of numbers."""
    start, end = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    if not (stage.HasAuthoredTimeCodeRange() and math.isfinite(start) and math.isfinite(end)):
        return 1, 1
    return math.ceil(start), max(math.floor(end), math.ceil(start))


def render_settings(stage: Usd.Stage, chosen: str | None, time: float, notices: Notices) -> Record:
    """It is empty for a stage that has none."""
    if (prim := _settings_prim(stage, chosen, notices)) is None:
        return {}
    shared = dump(prim, SHARED, time) | _camera_of(prim)
    products = [_product(product, shared, time) for product in _targets(prim, "products")]
    return shared | dump(prim, OWN, time) | {"path": str(prim.GetPath()), "products": products}


def _settings_prim(stage: Usd.Stage, chosen: str | None, notices: Notices) -> Prim | None:
    def is_settings(prim: Prim) -> bool:
        return bool(prim and prim.IsA(UsdRender.Settings))

    if not (path := chosen or stage.GetMetadata("renderSettingsPrimPath")):
        scope = stage.GetPrimAtPath("/Render")
        return next(filter(is_settings, Usd.PrimRange(scope)), None) if scope else None
    if Sdf.Path.IsValidPathString(path) and is_settings(prim := stage.GetPrimAtPath(path)):
        return prim
    if not chosen:
        notices.add("warning", f"`renderSettingsPrimPath` names <{path}>, and there are no render settings there")
        return None
    known = ", ".join(str(prim.GetPath()) for prim in filter(is_settings, stage.Traverse()))
    cure = f"set `render_settings` to one of {known}" if known else "the stage has none"
    raise Failure("input", f"there are no render settings at <{path}>; {cure}")


def _targets(prim: Prim, name: str) -> list[Prim]:
    relationship = prim.GetRelationship(name)
    paths = relationship.GetForwardedTargets() if relationship else []
    if lost := next((path for path in paths if not prim.GetStage().GetPrimAtPath(path)), None):
        raise refusal(prim, name, f"names <{lost}>, which is not there")
    return [it for path in paths if (it := prim.GetStage().GetPrimAtPath(path)).IsActive()]


def _camera_of(prim: Prim) -> Record:
    relationship = prim.GetRelationship("camera")
    paths = relationship.GetForwardedTargets() if relationship else []
    return {"camera": str(paths[0])} if paths else {}


def _product(prim: Prim, shared: Record, time: float) -> Record:
    """What it does not say itself is the settings'."""
    own = dump(prim, [name for name in SHARED if prim.GetAttribute(name).HasAuthoredValue()], time) | _camera_of(prim)
    variables = [
        dump(it, ["sourceName", "sourceType", "dataType"], time) | {"name": it.GetName()}
        for it in _targets(prim, "orderedVars")
    ]
    later = prim.GetAttribute("productName").Get(time + 1)
    named = {"path": str(prim.GetPath()), "next_name": later, "vars": variables}
    return shared | own | dump(prim, ["productName", "productType"], time) | named


def name_keyed_exposure(leaf: Leaf, notices: Notices) -> None:
    names = [name for name in leaf.prim.GetAuthoredPropertyNames() if name.startswith("exposure")]
    if any(leaf.prim.GetAttribute(name).ValueMightBeTimeVarying() for name in names):
        notices.unsupported(f"camera <{leaf.path}>: every frame has the exposure of the first")


def camera(leaf: Leaf, time: float) -> Record:
    exposure = {"exposure_scale": plain(UsdGeom.Camera(leaf.prim).ComputeLinearExposureScale(time))}
    matrix = rows_of(leaf.state.place.at(time))
    return {"name": leaf.path, "matrix_world": matrix, "data": dump(leaf.prim, CAMERA, time) | exposure}
