"""Puts the record of a frame together."""

from collections.abc import Callable

from common.files import unique
from common.records import Notices, Numbered, Record, hash_of
from common.writer import FrameWriter

from . import header, motion, objects, settings, sky, view
from .contents import ABSENT, Contents, Memory, world_of
from .copies import Walker
from .images import Images
from .rna import Struct
from .session import Session
from .shading import Shaded
from .variation import Variation


class Exporter:
    def __init__(self, session: Session, progress: Callable[[str], None]) -> None:
        self.session = session
        variation = Variation()
        walker, known_objects = (
            Walker(session.depsgraph, variation.may_vary),
            objects.Objects(session.source.view_layer),
        )
        self.memory = Memory(session, progress, variation, walker, known_objects)
        self.images = Images()
        session.listeners += [
            self.memory.shading.forget,
            self.memory.meshes.forget,
            walker.forget,
            known_objects.forget,
        ]
        self.preflight = header.Preflight(self.memory)
        self.latest_view: Record = self.preflight.settings["view"]

    def header(self) -> Record:
        return self.preflight.header()

    def record(self, frame: int, writer: FrameWriter) -> Record:
        session = self.session
        source, depsgraph = session.source, session.depsgraph
        session.go_to(frame)
        scene = depsgraph.scene_eval
        shutter = motion.shutter(scene, source.view_layer, source.options["shutter"])
        has_neighbours = source.options["neighbours"] or (source.view_layer.use_pass_vector and shutter is None)
        contents = Contents(self.memory, writer, with_velocity=shutter is not None or has_neighbours)

        block = world_of(depsgraph)
        world = block and self.memory.shading.get(block)
        self.images.next_frame()
        textures = Textures(self, frame, writer)
        shaded = [*contents.shaded(), *([world] if world else [])]
        names = sorted({name for it in shaded for name in it.needs.view_layer_attributes})
        holders = [depsgraph.view_layer_eval, scene, scene.world]
        camera = source.active_camera()
        record: Record = {
            "frame": frame,
            "settings": settings.settings(source, scene) | {"view": self._keyed_view(scene)},
            "camera": camera and source.cameras.index(camera),
            "cameras": settings.cameras(source, depsgraph),
            "world": world and textures.bind(world),
            "materials": [textures.bind(material) for material in contents.materials.items],
            "lights": [textures.bind(light) for light in contents.lights.items],
            "images": textures.images.items,
            "meshes": contents.meshes.items,
            "objects": contents.objects.items,
            "prototypes": contents.prototypes,
            "instances": contents.table("instances"),
            "lamps": contents.table("lamps"),
            "attributes": {name: objects.lookup(name, holders) or ABSENT for name in names},
            "files": unique([*self.preflight.files, *textures.files]),
        }
        notices = header.missing(record["files"])
        for part in (self.preflight.notices, contents.notices, textures.notices):
            notices.extend(part)
        record["notices"] = notices.records()

        if shutter or has_neighbours:
            moving = motion.Motion(contents, record["cameras"])
            record["motion"] = moving.across(*shutter) if shutter else []
            record["neighbours"] = moving.neighbours() if has_neighbours else []
        return record

    def _keyed_view(self, scene: Struct) -> Record | None:
        """None while it is the header's."""
        key = view.view_key(scene)
        if key == self.preflight.settings["view"]["key"]:
            return None
        if key != self.latest_view["key"]:
            self.latest_view = view.view_table(scene)
        return self.latest_view


class Textures:
    """The images of one frame."""

    def __init__(self, exporter: Exporter, frame: int, writer: FrameWriter) -> None:
        self.exporter = exporter
        self.frame = frame
        self.writer = writer
        self.images = Numbered()
        self.files: list[Record] = []
        self.notices = Notices()

    def bind(self, shaded: Shaded) -> Record:
        """Points its nodes at this frame's images."""
        hashes = []
        self.files += shaded.files
        for properties, used in shaded.images:
            self.exporter.memory.progress(f"image `{used.image.name}`")
            picture = self.exporter.images.get(used.image, used.at(self.frame), self.writer)
            properties["image"] = self.images.add(id(picture), lambda: picture.record)  # noqa: B023
            hashes.append(picture.record["hash"])
            self.files += picture.files
            self.notices.extend(picture.notices)
        for properties in shaded.skies:
            self.exporter.memory.progress(f"the sky of {shaded.owner}")
            table = sky.image(properties, self.writer)
            properties["sky"] = self.images.add(table["hash"], lambda: table)  # noqa: B023
            hashes.append(table["hash"])
        return shaded.record | {"hash": hash_of([shaded.hash, hashes])}
