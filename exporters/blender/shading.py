"""Materials, lights and worlds, each read again only when Blender says that it changed."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import bpy

from common import files
from common.records import Record, hash_of

from . import needs, rna
from .images import Reference, reference
from .rna import Struct
from .trees import Trees

NESTED = ("cycles", "cycles_visibility", "mist_settings", "light_settings")
SKIPPED = rna.SKIPPED | {"paint_active_slot", "paint_clone_slot", "preview_render_type", "use_preview_world"}


@dataclass
class Shaded:
    """A material, a light or a world. Its nodes' `image` and `sky` are filled in for each frame."""

    owner: str
    record: Record = field(default_factory=dict)
    hash: str = ""
    needs: "needs.Needs" = field(default_factory=needs.Needs)
    images: list[tuple[Record, Reference]] = field(default_factory=list)
    skies: list[Record] = field(default_factory=list)
    files: list[Record] = field(default_factory=list)
    blocks: set[int] = field(default_factory=set)

    def visit(self, node: Struct, properties: Record) -> None:
        if getattr(node, "image", None) is not None:
            self.images.append((properties, reference(node.image, node.image_user)))
            properties["image"] = None
        if getattr(node, "object", None) is not None:
            self.blocks.add(rna.uid(node.object))
        if node.bl_idname == "ShaderNodeTexSky":
            self.skies.append(properties)
        if node.bl_idname == "ShaderNodeTexIES":
            properties["ies"] = self._profile(node)
            del properties["filepath"]

    def _profile(self, node: Struct) -> str | None:
        if node.mode == "INTERNAL":
            return str(node.ies.as_string()) if node.ies else None
        if not node.filepath:
            return None
        path = rna.absolute_path(node.filepath, node.id_data)
        self.files.append(files.describe(path, "other", f"the IES node of {self.owner}"))
        return Path(path).read_text("latin-1") if self.files[-1]["hash"] else None


class Shading:
    def __init__(self) -> None:
        self.known: dict[int, Shaded] = {}

    def forget(self, touched: set[int], _reshaped: set[int]) -> None:
        self.known = {block: it for block, it in self.known.items() if it.blocks.isdisjoint(touched)}

    def get(self, block: Struct) -> Shaded:
        """`block` is evaluated."""
        if (key := rna.uid(block)) not in self.known:
            self.known[key] = _read(block)
        return self.known[key]


@cache
def default_volume() -> Shaded:
    """What Cycles fills a volume with that has no material: a Principled Volume, as it is when it is added."""
    material = bpy.data.materials.new("default_volume")
    try:
        if material.node_tree is None:
            material.use_nodes = True
        tree = material.node_tree
        tree.nodes.clear()
        volume, output = map(tree.nodes.new, ("ShaderNodeVolumePrincipled", "ShaderNodeOutputMaterial"))
        tree.links.new(volume.outputs[0], output.inputs["Volume"])
        return _read(material)
    finally:
        bpy.data.materials.remove(material)


def _read(block: Struct) -> Shaded:
    owner = f"{block.id_type.lower()} `{block.name_full}`"
    shaded, tree = Shaded(owner), None
    # From 5.0 on, a material or a world always uses its nodes, and to ask is deprecated.
    always = bpy.app.version >= ((5, 1) if block.id_type == "LIGHT" else (5, 0))
    if block.node_tree is not None and (always or block.use_nodes):
        trees = Trees(shaded.visit)
        tree = trees.top(block.node_tree)
        blocks = trees.blocks
        if trees.needs_inlining():
            inlined = block.inline_shader_nodes()
            shaded = Shaded(owner, blocks=shaded.blocks)
            trees = Trees(shaded.visit)
            tree = trees.top(inlined.node_tree)
        shaded.blocks |= blocks
        shaded.needs = needs.union(needs.of_node(node, outputs) for node, outputs in trees.nodes)
    shaded.blocks.add(rna.uid(block))
    data = rna.dump(block, NESTED, SKIPPED | {"use_nodes"})
    shaded.record = {"name": block.name_full, "data": data, "tree": tree}
    shaded.hash = hash_of(shaded.record)
    return shaded
