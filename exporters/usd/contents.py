"""The lists and tables of one frame."""

import zlib
from collections.abc import Callable

import numpy as np

from common.records import Notices, Numbered, Record, hash_of
from common.writer import FrameWriter

from . import lights
from .assets import Asset
from .copies import Copies, Placer
from .drawn import Drawings
from .header import Shot
from .materials import DISPLAY, DISPLAY_WITH_OPACITY, SMOKE, Material
from .meshes import Mesh
from .outline import DOMES, GEOMETRY, LAMPS, Leaf
from .shapes import Shape
from .values import Floats, rows_of

NO_PARENT = 0xFFFFFFFF
OPACITY = "displayOpacity"


class Contents:
    def __init__(
        self, shot: Shot, drawings: Drawings, frame: int, writer: FrameWriter, progress: Callable[[str], None]
    ) -> None:
        self.shot = shot
        self.drawings = drawings
        self.frame = frame
        self.writer = writer
        self.notices = Notices()
        self.files: list[Record] = []
        self.materials, self.lights, self.images, self.meshes, self.objects = (Numbered() for _ in range(5))
        self.prototypes: list[Record] = []
        self.domes: list[Record] = []
        self.bound: dict[Leaf, list[Material | None]] = {}
        # The prims behind the meshes that may deform, and behind the objects that give light.
        self.deforming: dict[int, Leaf] = {}
        self.shining: dict[int, Leaf] = {}
        self.copies = list(Placer(frame, 0, self._wanted, self.notices).place(shot.outline.leaves))
        # For each table, the indices among the copies of its runs of rows, with their prototypes.
        self.runs: dict[str, list[tuple[int, int]]] = {"instances": [], "lamps": []}
        for index, copies in enumerate(self.copies):
            progress(f"<{copies.leaf.path}>")
            self._add(index, copies)

    def table(self, name: str) -> Record:
        if not (runs := self.runs[name]):
            return {"count": 0}
        copies, store = [self.copies[index] for index, _ in runs], self.writer.store
        counts = [len(it.matrices) for it in copies]
        parents = [self._object(it.instancer) if it.instancer else NO_PARENT for it in copies]
        seeds = np.repeat([zlib.crc32(it.leaf.path.encode()) for it in copies], counts) + np.arange(sum(counts))
        return {
            "count": sum(counts),
            "prototype": store(np.repeat([prototype for _, prototype in runs], counts).astype(np.uint32)),
            "parent": store(np.repeat(parents, counts).astype(np.uint32)),
            "random_id": store((seeds * 0x9E3779B1).astype(np.uint32)),
            "matrix": self.matrices(name, self.copies),
            "attributes": {name: store(column) for name, column in _columns(copies, counts).items()},
        }

    def matrices(self, name: str, copies: list[Copies]) -> Record:
        """`copies` are the frame's, at any time."""
        rows = np.concatenate([copies[index].matrices for index, _ in self.runs[name]], dtype=np.float32)
        return self.writer.store(rows.transpose(0, 2, 1).reshape(-1, 16))

    def _materials(self, leaf: Leaf) -> list[Material | None]:
        """None where nothing that is bound can be rendered."""
        if leaf not in self.bound:
            found = [prim and self.shot.materials.bound(prim, self.frame) for prim in leaf.materials]
            for material in filter(None, found):
                self.notices.extend(material.graph.notices)
            needed = {"volume"} if leaf.kind == "Volume" else {"surface", "volume"}
            self.bound[leaf] = [it if it and needed & it.terminals.keys() else None for it in found]
        return self.bound[leaf]

    def _wanted(self, leaf: Leaf) -> set[str]:
        fallback = self.shot.materials.fallback(SMOKE if leaf.kind == "Volume" else DISPLAY_WITH_OPACITY)
        return {name for material in self._materials(leaf) for name in (material or fallback).graph.primvars}

    def _object(self, leaf: Leaf) -> int:
        index = self.objects.add(leaf.path, lambda: {"name": leaf.path})
        if leaf.is_light:
            self.shining[index] = leaf
        return index

    def _image(self, asset: Asset, encoding: str) -> int | None:
        self.files += asset.files("image")
        asset.name_if_missing(self.notices)
        if not asset.tiles:
            return None
        return self.images.add(
            (asset.tiles, encoding), lambda: self.drawings.stored.image(asset, encoding, self.writer)
        )

    def _light(self, leaf: Leaf) -> Record:
        return lights.data_of(leaf, self.frame, self.notices, self._image)

    def _add(self, index: int, copies: Copies) -> None:
        leaf = copies.leaf
        if leaf.kind in DOMES:
            if any(not links.has_all for links in lights.links_of(leaf).values()):
                self.notices.unsupported(f"light <{leaf.path}>: a dome's links are left out")
            matrix = rows_of(leaf.state.place.at(self.frame))
            self.domes.append(self._light(leaf) | {"name": leaf.path, "matrix": matrix})
            return
        prototype: Record = {"moves": copies.moves, "changes": copies.changes}
        if leaf.kind in LAMPS:
            prototype["light"] = self.lights.add(
                leaf.path, lambda: _hashed({"name": leaf.path, "data": self._light(leaf)})
            )
        else:
            drawing = self.drawings.get(leaf, self.frame, self._wanted(leaf), self.writer)
            self.notices.extend(drawing.notices)
            if (record := drawing.record) is None:
                return
            prototype["mesh"] = self.meshes.add(drawing.identity, lambda: record | {"name": leaf.path})
            prototype["materials"] = [self._slot(copies, material) for material in self._materials(leaf)]
            if self.drawings.varies(leaf):
                self.deforming[prototype["mesh"]] = leaf
                prototype |= {"changes": True, "reshapes": True}
        self.runs["instances" if leaf.kind in GEOMETRY else "lamps"].append((index, len(self.prototypes)))
        self.prototypes.append(prototype | {"object": self._object(leaf)})

    def _slot(self, copies: Copies, material: Material | None) -> int:
        leaf = copies.leaf
        is_clear = OPACITY in leaf.primvars.keys() - leaf.state.primvars.keys() or np.any(
            copies.primvars.get(OPACITY, 1) < 1
        )
        stand_in = SMOKE if leaf.kind == "Volume" else DISPLAY_WITH_OPACITY if is_clear else DISPLAY
        shown = material or self.shot.materials.fallback(stand_in)
        if not leaf.is_light:
            return self.materials.add(shown.name, lambda: self._hashed_with_images(shown.record(self._image)))

        def glowing() -> Record:
            light = self._light(leaf) | {"area": self._area(copies), "has_material": material is not None}
            return self._hashed_with_images(shown.record(self._image) | {"name": leaf.path, "data": {"light": light}})

        return self.materials.add((shown.name, leaf.path), glowing)

    def _hashed_with_images(self, material: Record) -> Record:
        images = [self.images.items[index]["hash"] for index in material["tree"]["images"] if index is not None]
        return material | {"hash": hash_of([material, images])}

    def _area(self, copies: Copies) -> float:
        """In the world, of the first copy."""
        geometry = self.drawings.geometry(copies.leaf, self.frame, Notices())
        if not isinstance(geometry, Mesh | Shape) or (points := geometry.points(self.frame)) is None:
            return 1.0
        corners = geometry.triangles()
        a, b, c = (points @ copies.matrices[0, :3, :3])[corners.T]
        return float(np.nan_to_num(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2))


def _hashed(record: Record) -> Record:
    return record | {"hash": hash_of(record)}


def _columns(copies: list[Copies], counts: list[int]) -> dict[str, Floats]:
    """A row has three numbers, and a 1 that says that it has them. A fourth number has a column of its own."""
    columns: dict[str, Floats] = {}
    end = 0
    for it, count in zip(copies, counts, strict=True):
        start, end = end, end + count
        for name, values in it.primvars.items():
            for key, part in ((name, values[:, :3]), (f"{name}.w", values[:, 3:])):
                if part.shape[1]:
                    if key not in columns:
                        columns[key] = np.zeros((sum(counts), 4), np.float32)
                    columns[key][start:end, : 3 if part.shape[1] == 1 else part.shape[1]] = part
                    columns[key][start:end, 3] = 1
    return columns
