"""What can be said of a shot before any frame: its settings, the files that it needs, and what is wrong with it."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import bpy

from common import files
from common.files import unique
from common.folder import FORMAT
from common.records import Notices, Record

from . import grids, images, lacking, rna, settings, simulations, view
from .contents import Memory, materials_of, world_of
from .copies import geometry_of, has_hair, is_drawn
from .rna import Struct
from .shading import Shaded
from .variation import curves

# An image that only these use is either a shader's, or is not rendered.
SHOWS_IMAGES = ("MATERIAL", "WORLD", "LIGHT", "CAMERA", "SCENE")


class Preflight:
    """Made while Blender is at the frame that the file was saved at."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.source, self.depsgraph = memory.session.source, memory.session.depsgraph
        scene = self.source.scene
        self.settings = settings.settings(self.source, scene)
        self.settings["scene"]["frame_current"] = scene.frame_current
        self.settings["view"] = view.view_table(self.depsgraph.scene_eval)
        camera = self.source.active_camera()
        self.camera = camera and camera.name_full
        self.blocks = sorted({it.original for it in self.depsgraph.ids}, key=lambda it: (it.id_type, it.name_full))
        objects = [block for block in self.blocks if block.id_type == "OBJECT"]

        # These hold for every frame.
        self.notices = Notices()
        self.files = unique([files.describe(self.source.path, "source", "the scene"), *self._evaluated_from(objects)])
        lacking.of_scene(self.source, self.notices)
        lacking.of_scripts(self.source, (it.evaluated_get(self.depsgraph) for it in self.blocks), self.notices)
        simulations.name_unbaked(scene, objects, self.notices)
        self._name_lost_blocks()

        # A frame names these again if it shows them.
        self.shown_notices = Notices()
        self.shows_grids = False
        self.shown_files = unique(file for shaded in self._shaded(objects) for file in self._files_of(shaded))

    def header(self) -> Record:
        source, used = self.source, unique([*self.files, *self.shown_files])
        notices = Notices()
        for part in (missing(used), self.notices, self.shown_notices):
            notices.extend(part)
        return FORMAT | {
            "application": "blender",
            "application_version": ".".join(map(str, bpy.app.version)),
            "is_from_later_release": bpy.data.version[:2] > bpy.app.version[:2],
            "source": self.files[0],
            "options": source.options,
            "scene": source.scene.name,
            "view_layer": source.view_layer.name,
            "scenes": [scene.name for scene in bpy.data.scenes],
            "view_layers": [layer.name for layer in source.scene.view_layers],
            "cameras": [camera.name_full for camera in source.cameras],
            "camera": self.camera,
            "settings": self.settings,
            "has_holdouts": self._has_holdouts(),
            "has_catchers": any(map(_may_catch_shadows, self.blocks)),
            "has_volumes": self.shows_grids or any(map(_has_volume, self.blocks)),
            "files": used,
            "notices": notices.records(),
        }

    def _has_holdouts(self) -> bool:
        def cuts(block: Struct) -> bool:
            if block.id_type == "OBJECT":
                is_keyed = any(curve.data_path == "is_holdout" for curve in curves(block))
                return bool(is_keyed or block.is_holdout or block.holdout_get(view_layer=self.source.view_layer))
            tree = block if block.id_type == "NODETREE" else getattr(block, "node_tree", None)
            return tree is not None and any(node.bl_idname == "ShaderNodeHoldout" for node in tree.nodes)

        return any(map(cuts, self.blocks))

    def _shaded(self, objects: list[Struct]) -> list[Shaded]:
        """What is drawn now, and what keys may bring into view."""
        blocks = [world_of(self.depsgraph)]

        def describe(copy: Struct) -> None:
            lacking.of_copy(copy, self.shown_notices)
            geometry = geometry_of(copy, self.depsgraph.view_layer_eval)
            self.shows_grids |= geometry == "volume"
            if geometry or has_hair(copy, self.depsgraph.view_layer_eval):
                blocks.extend(materials_of(copy.object, self.depsgraph))
            elif is_drawn(copy, "LIGHT"):
                blocks.append(copy.object.data)

        self.memory.walker.walk(describe)
        for it in objects:
            if any(curve.data_path == "hide_render" for curve in curves(it)):
                blocks += [it.data.evaluated_get(self.depsgraph)] if it.type == "LIGHT" else []
                blocks += materials_of(it, self.depsgraph) if it.material_slots else []
        return [self.memory.shading.get(block) for block in dict.fromkeys(blocks) if block is not None]

    def _files_of(self, shaded: Shaded) -> Iterator[Record]:
        self.memory.progress(shaded.owner)
        yield from shaded.files
        scene = self.source.scene
        for _, used in shaded.images:
            yield from images.files_of(used.image, used.at(scene.frame_current))
            frames = range(scene.frame_start, scene.frame_end + 1) if used.image.source == "SEQUENCE" else ()
            for frame in sorted({used.at(frame) for frame in frames}):
                yield from images.files_of(used.image, frame)

    def _evaluated_from(self, objects: list[Struct]) -> Iterator[Record]:
        """The files that Blender reads to make the geometry."""
        libraries = {block.library for block in self.blocks} | {it.library for it in self._lost_blocks()}
        libraries |= {library.parent for library in libraries if library}
        for library in sorted(libraries - {None}, key=lambda library: library.name):
            if not library.packed_file and not getattr(library, "is_archive", False):
                path = os.path.abspath(bpy.path.abspath(library.filepath))
                yield files.describe(path, "library", f"library `{library.name}`")

        evaluated = set(self.blocks)
        for block, users in bpy.data.user_map(subset=[*bpy.data.images, *bpy.data.fonts]).items():
            if not any(user in evaluated and _shapes_geometry(user) for user in users):
                continue
            if block.id_type == "IMAGE" and block.source == "SEQUENCE":
                for path in images.tile_paths(block, 0).values():
                    yield from _sequence(path, block)
            elif block.id_type == "IMAGE":
                yield from images.files_of(block, 0)
            elif block.filepath != "<builtin>" and not block.packed_file:
                yield files.describe(rna.absolute_path(block.filepath, block), "other", f"font `{block.name_full}`")

        for block in self.blocks:
            if block.id_type == "CACHEFILE" and block.is_sequence:
                yield from _sequence(rna.absolute_path(block.filepath, block), block)
            if block.id_type == "VOLUME":
                scene = self.source.scene
                yield from grids.files_of(block, {scene.frame_current, *range(scene.frame_start, scene.frame_end + 1)})
            for path in _inputs(block):
                yield files.describe(rna.absolute_path(path, block), "other", _name(block))
        for owner, folder in simulations.cache_folders(self.source.scene, objects):
            yield from _in_folder(folder, owner)

    def _lost_blocks(self) -> list[Struct]:
        return [block for block in self.blocks if block.is_missing]

    def _name_lost_blocks(self) -> None:
        """Where the whole library is missing, that says it all."""
        absent = {file["user"] for file in self.files if file["hash"] is None}
        for block in self._lost_blocks():
            if (library := f"library `{block.library.name}`") not in absent:
                self.notices.add("missing", f"{_name(block)} is no longer in the {library}; relink it in Blender")


def missing(used: Iterable[Record]) -> Notices:
    notices = Notices()
    for file in used:
        if file["hash"] is None:
            cure = "put it there, or use File > External Data > Find Missing Files in Blender"
            notices.add("missing", f"{file['user']} needs {file['path']}, which is missing; {cure}")
    return notices


def _may_catch_shadows(block: Struct) -> bool:
    """On a light, the switch means that it shines on the catchers alone too."""
    if block.id_type != "OBJECT" or block.type == "LIGHT":
        return False
    return bool(block.is_shadow_catcher or any(curve.data_path == "is_shadow_catcher" for curve in curves(block)))


def _has_volume(block: Struct) -> bool:
    tree = block.node_tree if block.id_type in ("MATERIAL", "WORLD") else None
    output = tree and tree.get_output_node("CYCLES")
    is_domain = block.id_type == "OBJECT" and grids.gas_domain(block)
    return bool(block.id_type == "VOLUME" or is_domain or (output and output.inputs["Volume"].is_linked))


def _name(block: Struct) -> str:
    return f"{block.id_type.lower()} `{block.name_full}`"


def _shapes_geometry(user: Struct) -> bool:
    return user.id_type not in SHOWS_IMAGES and getattr(user, "type", None) not in ("SHADER", "COMPOSITING", "EMPTY")


def _in_folder(folder: str, user: Struct) -> Iterator[Record]:
    for path in sorted(Path(folder).rglob("*")):
        if path.is_file():
            yield files.describe(str(path), "other", _name(user))


def _sequence(path: str, user: Struct) -> Iterator[Record]:
    """The files whose names differ from this one's only in their numbers."""
    for other in sorted(Path(path).parent.glob("*")):
        if re.sub(r"\d+", "0", other.name) == re.sub(r"\d+", "0", Path(path).name):
            yield files.describe(str(other), "other", _name(user))


def _inputs(block: Struct) -> list[str]:
    match block.id_type:
        case "CACHEFILE":
            paths = [block.filepath, *(layer.filepath for layer in block.layers)]
        case "OBJECT":
            paths = [it.filepath for it in block.modifiers if it.type == "MESH_CACHE" and it.show_render]
        case "NODETREE":
            importers = [node for node in block.nodes if node.bl_idname.startswith("GeometryNodeImport")]
            paths = [node.inputs["Path"].default_value for node in importers if not node.inputs["Path"].is_linked]
        case _:
            paths = []
    return [path for path in paths if path]
