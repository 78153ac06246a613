"""Puts the record of a frame together."""

from collections.abc import Callable

import numpy as np

from common.files import unique
from common.records import Notices, Record, hash_of
from common.writer import FrameWriter

from . import lights, shot
from .assets import Stored
from .contents import Contents
from .copies import Placer
from .drawn import Drawings
from .header import Shot
from .outline import Leaf

# The shutter is cut into this many equal parts. tilefarm turns objects at an even rate within each.
SHUTTER_PARTS = 4


class Exporter:
    def __init__(self, path: str, options: Record, progress: Callable[[str], None]) -> None:
        self.progress = progress
        self.shot = Shot(path, options, progress)
        self.drawings = Drawings(Stored())
        self.links: dict[Leaf, dict[str, lights.Links]] = {}

    def header(self) -> Record:
        return self.shot.header()

    def record(self, frame: int, writer: FrameWriter) -> Record:
        whole, options = self.shot, self.shot.options
        contents = Contents(whole, self.drawings, frame, writer, self.progress)
        tables = {name: contents.table(name) for name in contents.runs}
        opens, closes = options["shutter"] or (0, 0)
        across = np.linspace(opens, closes, SHUTTER_PARTS + 1).tolist() if opens < closes else []
        world = {"name": "dome lights", "data": {"domes": contents.domes}}
        record = tables | {
            "frame": frame,
            "application": "usd",
            "settings": {"scene": whole.settings()},
            "camera": whole.camera and list(whole.outline.cameras).index(whole.camera),
            "cameras": self._cameras(frame),
            "world": world | {"hash": hash_of(world)} if contents.domes else None,
            "materials": contents.materials.items,
            "lights": contents.lights.items,
            "images": contents.images.items,
            "meshes": contents.meshes.items,
            "objects": self._objects(contents),
            "prototypes": contents.prototypes,
            "motion": [self._step(contents, tables, offset) for offset in across],
            "neighbours": [self._step(contents, tables, offset) for offset in (-1, 1) if options["neighbours"]],
            "files": unique([*whole.files, *(file for file in contents.files if file["path"].startswith("/"))]),
        }
        whole.pass_on_complaints(contents.notices)
        return record | {"notices": contents.notices.records()}

    def _cameras(self, time: float) -> list[Record]:
        return [shot.camera(leaf, time) for leaf in self.shot.outline.cameras.values()]

    def _objects(self, contents: Contents) -> list[Record]:
        objects = contents.objects.items
        for index, leaf in contents.shining.items():
            if leaf not in self.links:
                self.links[leaf] = lights.links_of(leaf)
            objects[index] |= {name: links.record(objects) for name, links in self.links[leaf].items()}
            is_shown = not leaf.kind.endswith("Light") or lights.is_shown(leaf, contents.frame)
            objects[index]["data"] = {"visible_camera": is_shown, "visible_shadow": not leaf.kind.endswith("Light")}
        return objects

    def _step(self, contents: Contents, tables: Record, offset: float) -> Record:
        frame, writer = contents.frame, contents.writer
        step: Record = {"time": offset, "cameras": self._cameras(frame + offset), "meshes": []}
        if offset and contents.runs["instances"] and any(it.moves for it in contents.copies):
            copies = list(Placer(frame, offset, lambda _: set(), Notices()).place(self.shot.outline.leaves))
            if (matrices := contents.matrices("instances", copies)) != tables["instances"]["matrix"]:
                step["instances"] = matrices
        for mesh, leaf in contents.deforming.items() if offset else ():
            self.progress(f"<{leaf.path}>")
            geometry = self.drawings.geometry(leaf, frame, Notices())
            moved = geometry.moved(frame + offset * leaf.state.blur_scale, writer)
            if moved and moved["positions"] != contents.meshes.items[mesh]["positions"]:
                step["meshes"].append(moved | {"mesh": mesh})
        return step
