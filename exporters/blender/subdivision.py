"""The Subdivision modifiers that Cycles would apply itself, and the cages that it would apply them to."""

import bpy
import numpy as np
from numpy.typing import NDArray

from common.records import Record
from common.writer import FrameWriter

from .rna import Struct, column, plain, uid

UV_RULES = {
    "NONE": "corner_linear",
    "SMOOTH_ALL": "corner_smooth",
    "PRESERVE_CORNERS": "keep_corners",
    "PRESERVE_CORNERS_AND_JUNCTIONS": "keep_junctions",
    "PRESERVE_CORNERS_JUNCTIONS_AND_CONCAVE": "keep_concave",
    "PRESERVE_BOUNDARIES": "keep_boundaries",
}
# OpenSubdiv's sharpness for a crease of 1.
INFINITELY_SHARP = 10.0
# In pixels. Cycles dices no finer.
FINEST_RATE = 0.1


def take_over(scene: Struct) -> dict[int, Record]:
    """Switches those modifiers off, and gives their settings by object. It must come before the render starts."""
    if bpy.app.version < (5, 0) and scene.cycles.feature_set != "EXPERIMENTAL":
        return {}
    taken = {}
    # An instanced object need not be in the scene.
    for shown in bpy.data.objects:
        modifier = shown.modifiers[-1] if shown.type == "MESH" and shown.modifiers else None
        if modifier is None or modifier.type != "SUBSURF" or not modifier.show_render:
            continue
        if (modifier if bpy.app.version >= (5, 0) else shown.cycles).use_adaptive_subdivision:
            taken[uid(shown)] = _settings(scene, shown, modifier)
            modifier.show_render = False
    return taken


def _settings(scene: Struct, shown: Struct, modifier: Struct) -> Record:
    if bpy.app.version >= (5, 0) and modifier.adaptive_space == "OBJECT":
        space, rate = "object", modifier.adaptive_object_edge_length * scene.cycles.dicing_rate
    else:
        pixels = modifier.adaptive_pixel_size if bpy.app.version >= (5, 0) else shown.cycles.dicing_rate
        space, rate = "pixel", max(FINEST_RATE, pixels * scene.cycles.dicing_rate)
    return {
        "scheme": "catmull_clark" if modifier.subdivision_type == "CATMULL_CLARK" else "linear",
        "keeps_corners": modifier.boundary_smooth == "PRESERVE_CORNERS",
        "uv_rule": UV_RULES[modifier.uv_smooth],
        "space": space,
        "rate": plain(rate),
        "most_level": scene.cycles.max_subdivisions,
        "use_creases": modifier.use_creases,
    }


def cage(mesh: Struct, settings: Record, writer: FrameWriter) -> Record:
    """The settings, with what dicing needs of the mesh beyond its positions and corners."""
    record = settings | dict.fromkeys(("crease_edges", "edge_sharpness", "crease_points", "point_sharpness"))
    record["face_sizes"] = writer.store(column(mesh.polygons, "loop_total", np.int32).view(np.uint32))
    if not settings["use_creases"]:
        return record
    by_edge = _sharpness(mesh, "crease_edge", "EDGE", len(mesh.edges))
    by_point = _sharpness(mesh, "crease_vert", "POINT", len(mesh.vertices))
    if len(creased := np.flatnonzero(by_edge)):
        edges = column(mesh.attributes[".edge_verts"].data, "value", np.int32, 2)
        record["crease_edges"] = writer.store(edges[creased].view(np.uint32))
        record["edge_sharpness"] = writer.store(by_edge[creased])
        # Cycles sharpens a point that has only two edges by the softer of them. Loose edges do not count.
        used = np.unique(column(mesh.attributes[".corner_edge"].data, "value", np.int32))
        ends = edges[used].reshape(-1)
        softest = np.full(len(by_point), INFINITELY_SHARP, np.float32)
        np.minimum.at(softest, ends, by_edge[used].repeat(2))
        has_two = np.bincount(ends, minlength=len(by_point)) == 2
        by_point[has_two] = np.minimum(by_point + softest, INFINITELY_SHARP)[has_two]
    if len(creased := np.flatnonzero(by_point)):
        record["crease_points"] = writer.store(creased.astype(np.uint32))
        record["point_sharpness"] = writer.store(by_point[creased])
    return record


def _sharpness(mesh: Struct, name: str, domain: str, count: int) -> NDArray[np.float32]:
    """Cycles scales a crease, where the modifier itself would square it first."""
    attribute = mesh.attributes.get(name)
    if attribute is None or (attribute.domain, attribute.data_type) != (domain, "FLOAT"):
        return np.zeros(count, np.float32)
    creases = np.nan_to_num(column(attribute.data, "value", np.float32)).clip(0.0, 1.0)
    return np.asarray(creases * INFINITELY_SHARP, np.float32)
