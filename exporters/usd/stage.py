"""Opens a stage with the job's variants and mask, and refuses one that does not compose."""

import os

from pxr import Ar, Gf, Sdf, Tf, Usd, UsdGeom, UsdShade

from common.failure import Failure
from common.records import Record

from . import assets
from .materialx.layer import MATERIALS, layer_of

MOST_ERRORS = 10
BALL_SPACING = 2.2


def open_stage(path: str, options: Record) -> Usd.Stage:
    if not os.path.isfile(path):
        raise Failure("input", f"there is no file {path}")
    if path.lower().endswith(".mtlx"):
        return _on_balls(path)
    mask = [_prim_path(it, "mask") for it in options.get("mask", ())]
    try:
        if not (root := Sdf.Layer.FindOrOpen(path)):
            raise Failure("input", f"USD cannot open {path}; mend it, or copy it again")
        stage = Usd.Stage.OpenMasked(root, _mask(mask, root, options)) if mask else Usd.Stage.Open(root)
        stage.SetEditTarget(stage.GetSessionLayer())
        unreadable = _complete(stage, options.get("variants", []), bool(mask))
    except Tf.ErrorException as error:
        said = "; ".join(" ".join(it.commentary.split()) for it in error.args[:2])
        raise Failure("input", f"USD cannot open {path}: {said}; mend it, or copy it again") from error
    _refuse_errors(stage, unreadable)
    if lost := next((it for it in mask if not stage.GetPrimAtPath(it)), None):
        raise Failure("input", f"{path}: `mask` names <{lost}>, and there is no such prim; mend the path")
    return stage


def _prim_path(text: str, key: str) -> Sdf.Path:
    if not (Sdf.Path.IsValidPathString(text) and Sdf.Path(text).IsAbsolutePath() and Sdf.Path(text).IsPrimPath()):
        raise Failure("input", f"`{key}`: `{text}` is not the path of a prim; write it as /World/Chair")
    return Sdf.Path(text)


def _mask(paths: list[Sdf.Path], root: Sdf.Layer, options: Record) -> Usd.StagePopulationMask:
    """The render settings are always in it, and bring their camera."""
    own = root.pseudoRoot.GetInfo("renderSettingsPrimPath")
    settings = [_prim_path(it, "render_settings") for it in ("/Render", own, options.get("render_settings")) if it]
    return Usd.StagePopulationMask([*paths, *settings])


def _complete(stage: Usd.Stage, variants: list[Record], is_masked: bool) -> dict[str, Failure]:
    """Each of these steps may bring in more for the others to do. It gives the MaterialX files that cannot be read."""
    unreadable: dict[str, Failure] = {}
    seen: set[str] = set()
    chosen: set[tuple[int, Sdf.Path]] = set()
    while True:
        before = len(seen), len(chosen), stage.GetPopulationMask()
        _mirror_materialx(stage, seen, unreadable)
        _choose_variants(stage, variants, chosen)
        if is_masked:
            stage.ExpandPopulationMask(_is_needed)
        if before == (len(seen), len(chosen), stage.GetPopulationMask()):
            break
    for index, choice in enumerate(variants):
        if not any(number == index for number, _ in chosen):
            where = f"<{choice['prim']}>" if choice.get("prim") else "any prim that is not inside an instance"
            raise Failure("input", f"`variants`: there is no variant set `{choice['set']}` on {where}; mend the name")
    return unreadable


def _is_needed(relationship: Usd.Relationship) -> bool:
    """Whether what it names is a part of its prim, and not just something else in the shot."""
    return not str(relationship.GetName()).startswith(("collection:", "proxyPrim"))


def _mirror_materialx(stage: Usd.Stage, seen: set[str], unreadable: dict[str, Failure]) -> None:
    """`usd-core` has no plug-in for these files, so references to them are pointed at layers in memory."""
    layers = [layer for layer in stage.GetUsedLayers(False) if layer.identifier not in seen]
    seen.update(layer.identifier for layer in layers)
    changes = []
    with Ar.ResolverContextBinder(stage.GetPathResolverContext()):
        for layer in layers:
            for name in layer.GetCompositionAssetDependencies():
                found = name.lower().endswith(".mtlx") and Ar.GetResolver().Resolve(layer.ComputeAbsolutePath(name))
                if not found:
                    continue
                try:
                    changes.append((layer, name, layer_of(str(found), UsdGeom.GetStageMetersPerUnit(stage))))
                except Failure as failure:
                    # It may be in a variant that is not chosen.
                    unreadable[str(found)] = failure
    with Sdf.ChangeBlock():
        for layer, name, mirror in changes:
            layer.UpdateCompositionAssetDependency(name, mirror.identifier)


def _choose_variants(stage: Usd.Stage, variants: list[Record], chosen: set[tuple[int, Sdf.Path]]) -> None:
    for index, choice in enumerate(variants):
        name, variant = choice["set"], choice["variant"]
        prims = (
            [stage.GetPrimAtPath(_prim_path(choice["prim"], "variants"))] if choice.get("prim") else stage.TraverseAll()
        )
        owners = [
            it.GetPath() for it in prims if it and not it.IsInstanceProxy() and it.GetVariantSets().HasVariantSet(name)
        ]
        fresh = []
        for path in owners:
            if (index, path) in chosen or not (prim := stage.GetPrimAtPath(path)):
                continue
            chosen.add((index, path))
            if variant not in (names := prim.GetVariantSet(name).GetVariantNames()):
                known = ", ".join(f"`{it}`" for it in names)
                raise Failure("input", f"`variants`: `{name}` of <{path}> has no `{variant}`; choose from {known}")
            fresh.append(path)
        with Sdf.ChangeBlock():
            for path in fresh:
                Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[name] = variant


def _refuse_errors(stage: Usd.Stage, unreadable: dict[str, Failure]) -> None:
    errors = list(
        dict.fromkeys(f"<{it.rootSite.path}>: {' '.join(str(it).split())}" for it in stage.GetCompositionErrors())
    )
    for path, failure in unreadable.items():
        if any(path in error for error in errors):
            raise failure
    if errors:
        more = [f"and {len(errors) - MOST_ERRORS} more"] if len(errors) > MOST_ERRORS else []
        cure = "put the layer there or mend the arc, or leave the prim out with `mask`"
        raise Failure("input", "\n".join([*errors[:MOST_ERRORS], *more, f"the stage does not compose; {cure}"]))


def _on_balls(path: str) -> Usd.Stage:
    """A ball for each of a file's materials, in a row."""
    stage = Usd.Stage.CreateInMemory()
    stage.DefinePrim(MATERIALS.GetParentPath()).GetReferences().AddReference(layer_of(path, 1.0).identifier)
    if not (materials := stage.GetPrimAtPath(MATERIALS).GetChildren()):
        raise Failure("input", f"{path} has no material and no surface shader; add a `surfacematerial` to it")
    for index, material in enumerate(materials):
        ball = UsdGeom.Sphere.Define(stage, f"/Balls/{material.GetName()}")
        ball.AddTranslateOp().Set(Gf.Vec3d(index * BALL_SPACING, 0, 0))
        ball.AddRotateXOp().Set(-90)
        UsdShade.MaterialBindingAPI.Apply(ball.GetPrim()).Bind(UsdShade.Material(material))
    return stage


def layer_files(stage: Usd.Stage) -> list[Record]:
    paths: set[str] = set()
    for layer in stage.GetUsedLayers(False):
        paths.update(layer.customLayerData.get("sources", "").splitlines() if layer.anonymous else [layer.realPath])
    return [assets.describe(path, "library", "the stage") for path in sorted(paths - {""})]
