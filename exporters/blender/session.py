"""Opens a .blend, and holds Blender inside one render of it.

Only a render engine is given the dependency graph with the render's subdivision, modifiers and visibility. Staying in
one render keeps that graph, so that Blender evaluates again only what a new frame changes.
"""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import bpy

from common.failure import Failure
from common.records import Record

from . import grids, subdivision
from .rna import Struct, uid

# Whatever would make Blender refuse the render, or call the engine more than once.
FORCED = {"engine": "TILEFARM", "use_compositing": False, "use_sequencer": False, "use_multiview": False}
FORCED |= {"use_border": False, "use_freestyle": False}


@dataclass
class Source:
    path: str
    options: Record
    scene: Struct
    view_layer: Struct
    cameras: list[Struct]
    # The properties of `scene.render` that FORCED overwrites, as they were saved.
    saved: Record
    has_camera: bool
    # By the ids of the objects whose last subdivision is left to the renderer, its settings.
    cages: dict[int, Record]

    def active_camera(self) -> Struct | None:
        """Blender applies marker cuts to the original scene."""
        return self.scene.camera if self.scene.camera in self.cameras else None


def open_source(path: str, options: Record) -> Source:
    if not os.path.isfile(path):
        raise Failure("input", f"there is no file {path}")
    grids.mend_mantaflow()
    try:
        bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=options["trust_scripts"])
    except RuntimeError as error:
        said = " ".join(str(error).replace("Error: ", "").split()).rstrip(".")
        cure = "if a later Blender saved it, set TILEFARM_BLENDER to that one; if it is damaged, copy it again"
        raise Failure("input", f"Blender {bpy.app.version_string} cannot open {path}: {said}; {cure}") from error
    # A file opens in the mode that it was saved in, and a mesh that is being edited has no arrays.
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    scene = _choose("scene", bpy.data.scenes, options["scene"], path) or bpy.context.scene
    view_layer = _choose("view layer", scene.view_layers, options["view_layer"], path)
    view_layer = view_layer or next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])
    # Any object can be looked through.
    chosen = {scene.camera, *(marker.camera for marker in scene.timeline_markers)} - {None}
    cameras = sorted(chosen | {it for it in scene.objects if it.type == "CAMERA"}, key=lambda camera: camera.name_full)
    saved = {name: getattr(scene.render, name) for name in FORCED}
    return Source(
        path, options, scene, view_layer, cameras, saved, scene.camera is not None, subdivision.take_over(scene)
    )


def _choose(kind: str, known: Iterable[Struct], name: str | None, path: str) -> Struct | None:
    chosen = next((it for it in known if it.name == name), None)
    if name is not None and chosen is None:
        choices = ", ".join(f"`{it.name}`" for it in known)
        raise Failure("input", f"{path}: there is no {kind} called `{name}`; choose from {choices}")
    return chosen


class Session:
    def __init__(self, source: Source, engine: Struct, depsgraph: Struct) -> None:
        self.source = source
        self.engine = engine
        self.depsgraph = depsgraph
        self.time = source.scene.frame_current + source.scene.frame_subframe
        # Each is told which data-blocks an evaluation touched, and of those which had their geometry made anew.
        self.listeners: list[Callable[[set[int], set[int]], None]] = []

    def go_to(self, time: float) -> None:
        if time == self.time:
            return
        self.time = time
        self.engine.frame_set(math.floor(time), time - math.floor(time))
        updates = [(uid(update.id), update.is_updated_geometry) for update in self.depsgraph.updates]
        touched, reshaped = {block for block, _ in updates}, {block for block, geometry in updates if geometry}
        for listener in self.listeners:
            listener(touched, reshaped)


def render(source: Source, body: Callable[[Session], None]) -> None:
    """Calls `body` inside the render. Blender would swallow its exceptions, so it must see to them itself."""

    class Engine(bpy.types.RenderEngine):  # type: ignore[misc]
        bl_idname = FORCED["engine"]
        bl_label = "tilefarm"

        def render(self, depsgraph: Struct) -> None:
            body(Session(source, self, depsgraph))

    bpy.utils.register_class(Engine)
    scene = source.scene
    for name, value in FORCED.items():
        setattr(scene.render, name, value)
    # A manifest may choose any camera, and Blender does not evaluate a hidden one.
    for camera in (it for it in source.cameras if it.type == "CAMERA"):
        camera.hide_render = False
        if camera not in scene.collection.objects.values():
            scene.collection.objects.link(camera)
    if not source.has_camera:
        scene.camera = bpy.data.objects.new("tilefarm", bpy.data.cameras.new("tilefarm"))
    source.view_layer.use = True
    # Whichever layer the render is asked for, the engine gets the first that is in use.
    if source.options["view_layer"] is not None:
        for layer in scene.view_layers:
            layer.use = layer == source.view_layer
    try:
        bpy.ops.render.render(scene=scene.name, layer=source.view_layer.name)
    except RuntimeError as error:
        raise Failure("input", f"{source.path}: Blender refuses to render it: {str(error).strip()}") from error
    raise Failure("input", f"{source.path}: Blender refuses to render the scene `{scene.name}`")
