"""The files of value clips. The library opens one only when a value is wanted, and passes over one that is missing."""

import re
from collections.abc import Iterator

from pxr import Ar, Usd

from common.failure import Failure
from common.records import Notices, Record

from . import assets
from .values import Prim, layer_of, refusal

MOST_CLIPS = 1_000_000


def files_of(prims: list[Prim], notices: Notices) -> Iterator[Record]:
    for prim in prims:
        clips, user = Usd.ClipsAPI(prim), f"<{prim.GetPath()}> of {layer_of(prim)}"
        for name, clip_set in prim.GetMetadata("clips").items():
            for clip in filter(None, [*clips.ComputeClipAssetPaths(name), clips.GetClipManifestAssetPath(name)]):
                if not clip.resolvedPath:
                    raise Failure("input", f"{user} needs the clip {clip.path}, which is missing; put it there")
                yield assets.describe(clip.resolvedPath, "library", user)
            absent = [path for path in _templated(prim, clip_set) if not Ar.GetResolver().Resolve(path)]
            yield from (assets.describe(path, "library", user) for path in absent)
            if absent:
                more = f", as are {len(absent) - 1} more" if len(absent) > 1 else ""
                notices.add("missing", f"{user} needs the clip {absent[0]}, which is missing{more}; put it there")


def _templated(prim: Prim, clip_set: Record) -> Iterator[str]:
    """The path of each clip that a template names."""
    template, stride = clip_set.get("templateAssetPath", ""), clip_set.get("templateStride", 0)
    if "assetPaths" in clip_set or stride <= 0 or not (digits := re.search(r"(#+)(?:\.(#+))?", template)):
        return
    start, end = clip_set.get("templateStartTime", 0), clip_set.get("templateEndTime", 0)
    if not (end - start) / stride < MOST_CLIPS:
        raise refusal(prim, "clips", f"names over {MOST_CLIPS} files")
    anchor = next(spec.layer.realPath for spec in prim.GetPrimStack() if spec.HasInfo("clips"))
    for step in range(int((end - start) / stride + 1e-6) + 1):
        time = start + step * stride
        number = f"{time:0{len(digits[0])}.{len(digits[2])}f}" if digits[2] else f"{int(time):0{len(digits[0])}}"
        yield assets.beside(template.replace(digits[0], number), anchor)
