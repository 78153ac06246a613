"""What a material reads from meshes, objects and instances. Nothing else is exported."""

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass

from common.records import Record

CONNECTIVITY = {"Pointiness", "Random Per Island", "pointiness", "random_per_island"}


@dataclass(frozen=True)
class Needs:
    attributes: frozenset[str] = frozenset()
    default_color: bool = False
    generated: bool = False
    connectivity: bool = False
    particles: bool = False
    instancer_coordinates: bool = False
    object_attributes: frozenset[str] = frozenset()
    instancer_attributes: frozenset[str] = frozenset()
    view_layer_attributes: frozenset[str] = frozenset()

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(*map(operator.or_, vars(self).values(), vars(other).values()))


def union(needs: Iterable[Needs]) -> Needs:
    return functools.reduce(operator.or_, set(needs), Needs())


def of_node(node: Record, outputs: set[str]) -> Needs:
    """`outputs` are those that are linked."""
    kind, properties = node["type"], node.get("properties", {})
    if kind == "ShaderNodeAttribute":
        name = properties["attribute_name"]
        match properties["attribute_type"]:
            case "OBJECT":
                return Needs(object_attributes=frozenset([name]))
            case "INSTANCER":
                return Needs(instancer_attributes=frozenset([name]))
            case "VIEW_LAYER":
                return Needs(view_layer_attributes=frozenset([name]))
        names = frozenset([name, name.removesuffix(".tangent_sign").removesuffix(".tangent")])
        return Needs(names, name == "vertex_color", name == "generated", name in CONNECTIVITY)
    if kind == "ShaderNodeVolumePrincipled":
        return Needs(frozenset(it["value"] for it in node["inputs"] if it["type"] == "STRING" and it["value"]))
    if kind == "ShaderNodeVolumeInfo":
        return Needs(frozenset(name.lower() for name in outputs))
    if kind == "ShaderNodeVertexColor":
        return Needs(frozenset([properties["layer_name"]]), default_color=not properties["layer_name"])
    return Needs(
        attributes=frozenset([properties["uv_map"]] if properties.get("uv_map") else []),
        generated=_reads_generated(node, outputs),
        connectivity=kind == "ShaderNodeNewGeometry" and bool(outputs & CONNECTIVITY),
        particles=kind == "ShaderNodeParticleInfo",
        instancer_coordinates=properties.get("from_instancer", False),
    )


def _reads_generated(node: Record, outputs: set[str]) -> bool:
    kind, inputs = node["type"], {socket["identifier"]: socket for socket in node["inputs"]}
    if kind in ("ShaderNodeTexCoord", "ShaderNodeNewGeometry", "ShaderNodeTangent"):
        return bool(outputs & {"Generated", "Tangent"})
    if kind.startswith("ShaderNodeTex"):
        return kind != "ShaderNodeTexImage" and "link" not in inputs.get("Vector", {})
    # An anisotropic lobe's default tangent is made from them.
    anisotropy = inputs.get("Anisotropic") or inputs.get("Anisotropy")
    return anisotropy is not None and ("link" in anisotropy or anisotropy["value"] != 0)
