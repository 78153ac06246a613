"""What can be said of a stage before any frame: its settings, the files that it needs, and what is wrong with it."""

import os
import sys
from collections.abc import Callable, Iterator

from pxr import Usd, UsdGeom, UsdUtils

from common import files
from common.failure import Failure
from common.folder import FORMAT
from common.records import Notices, Record

from . import assets, clips, lights, shot, stage, volumes
from .materials import Materials
from .outline import DOMES, MOST_DEPTH, Outline
from .values import Attribute

VERSION: tuple[int, ...] = Usd.GetVersion()[1:]
MOST_COMPLAINTS = 10


class Shot:
    """A stage, open and outlined at its first frame."""

    def __init__(self, path: str, options: Record, progress: Callable[[str], None]) -> None:
        # Prims and shaders are both walked by recursion.
        sys.setrecursionlimit(20 * MOST_DEPTH)
        self.path = path
        self.options = options
        self.complaints = UsdUtils.CoalescingDiagnosticDelegate()
        self.stage = stage.open_stage(path, options)
        # Composition has been judged, and complains of MaterialX files before they are mirrored.
        self.complaints.TakeUncoalescedDiagnostics()
        self.start, self.end = shot.frame_range(self.stage)
        self.fps = self.stage.GetTimeCodesPerSecond()
        if not 0 < self.fps < float("inf"):
            raise Failure("input", f"{path}: `timeCodesPerSecond` is {self.fps}; give it a rate such as 24")
        self.notices = Notices()
        self.render = shot.render_settings(self.stage, options.get("render_settings"), self.start, self.notices)
        self.outline = Outline(
            self.stage, self.start, self.render.get("includedPurposes", ["default", "render"]), progress
        )
        self.outline.bind(self.render.get("materialBindingPurposes", ["full"]))
        self.materials = Materials(self.fps)
        self.camera = self._camera()
        self.notices.extend(self.outline.notices)
        for leaf in self.outline.cameras.values():
            shot.name_keyed_exposure(leaf, self.notices)
        self.files = self._files()

    def header(self) -> Record:
        cameras = {path: shot.camera(leaf, self.start)["data"] for path, leaf in self.outline.cameras.items()}
        whole = {"frame_current": self.start, "frame_start": self.start, "frame_end": self.end, "fps": self.fps}
        has_volumes = any(leaf.kind == "Volume" for leaf in self.outline.everything)
        return FORMAT | {
            "application": "usd",
            "application_version": ".".join(map(str, VERSION)),
            "source": self.files[0],
            "options": self.options,
            "camera": self.camera,
            "settings": {"scene": self.settings() | whole | {"cameras": cameras, "render": self.render}},
            "has_volumes": has_volumes or any("volume" in it.terminals for _, it in self.materials.known.values()),
            "files": self.files,
            "notices": self.notices.records(),
        }

    def settings(self) -> Record:
        """What a frame needs of them."""
        products = [it for it in self.render.get("products", ()) if it.get("productType") == "raster"]
        view = products[0] if products else self.render
        return {
            "up_axis": UsdGeom.GetStageUpAxis(self.stage),
            "has_lights": any(leaf.is_light for leaf in self.outline.everything),
            "has_dome": any(leaf.kind in DOMES for leaf in self.outline.everything),
            "view": {name: view[name] for name in (*shot.SHARED, "camera") if name in view},
        }

    def pass_on_complaints(self, notices: Notices) -> None:
        """The library goes on after these, with whatever it could read."""
        said = dict.fromkeys(" ".join(it.commentary.split()) for it in self.complaints.TakeUncoalescedDiagnostics())
        # Such bindings are honoured all the same.
        for text in sorted(it for it in said if "MaterialBindingAPI is not applied" not in it)[:MOST_COMPLAINTS]:
            notices.add("warning", f"USD says: {text}")

    def _camera(self) -> str | None:
        cameras = self.outline.cameras
        if (named := self.settings()["view"].get("camera")) and named not in cameras:
            self.notices.add("warning", f"<{self.render['path']}> names <{named}>, which is no camera")
        return str(named) if named in cameras else next(iter(cameras), None)

    def _files(self) -> list[Record]:
        used = [
            files.describe(self.path, "source", "the scene"),
            *stage.layer_files(self.stage),
            *clips.files_of(self.outline.clipped, self.notices),
        ]
        for attribute in self._file_attributes():
            used += [file for asset in assets.assets_through_time(attribute) for file in asset.files()]
            if asset := assets.asset_of(attribute, self.start):
                asset.name_if_missing(self.notices)
        materials = [material for _, material in self.materials.known.values()]
        used += [assets.describe(path, "library", f"<{it.name}>") for it in materials for path in it.documents]
        self.pass_on_complaints(self.notices)
        for file in used:
            if not os.path.isabs(file["path"]):
                self.notices.add("warning", f"{file['path']} is not a file, so a change to it is not noticed")
        return files.unique(file for file in used if os.path.isabs(file["path"]))

    def _file_attributes(self) -> Iterator[Attribute]:
        seen = set()
        for leaf in self.outline.everything:
            if leaf.is_light:
                yield from lights.file_attributes(leaf)
            if leaf.kind == "Volume":
                yield from filter(None, (it.GetAttribute("filePath") for it in volumes.fields_of(leaf.prim).values()))
            for material in (self.materials.bound(prim, self.start) for prim in leaf.materials if prim):
                if material.name not in seen:
                    seen.add(material.name)
                    yield from material.file_attributes
