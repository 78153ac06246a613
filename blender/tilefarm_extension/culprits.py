"""Finds the objects that one of tilefarm's messages is about.

A message says such as "material `Brass`: ...". A name may hold anything, backticks too, so each possible end of one is
tried against the names that the file has.
"""

import re

import bpy

from .base import Struct

# The word before a name, and where in `bpy.data` to look. A camera, a light or a mesh may go by its object's name.
KINDS = {
    "object": ("objects",),
    "material": ("materials",),
    "image": ("images",),
    "camera": ("objects", "cameras"),
    "light": ("lights", "objects"),
    "mesh": ("meshes", "objects"),
    "node group": ("node_groups",),
    "nodetree": ("node_groups",),
    "library": ("libraries",),
    "volume": ("volumes",),
    "font": ("fonts",),
    "cachefile": ("cache_files",),
    "curve": ("curves",),
    "curves": ("hair_curves",),
    "pointcloud": ("pointclouds",),
    "armature": ("armatures",),
    "key": ("shape_keys",),
    "particle": ("particles",),
    "texture": ("textures",),
    "collection": ("collections",),
}
OPENING = re.compile(rf"\b({'|'.join(KINDS)}) `(?:(?<=mesh `)the hair of )?")
ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Names:
    """It holds data-blocks, so it must not be kept past the call that made it."""

    def __init__(self) -> None:
        self.known: dict[str, dict[str, Struct]] = {}

    def first_in(self, message: str) -> tuple[str, str] | None:
        """The collection of `bpy.data` that has it, and its full name."""
        for opening in OPENING.finditer(message):
            rest = message[opening.end() :]
            for end in reversed([index for index, letter in enumerate(rest) if letter == "`"]):
                for collection in KINDS[opening[1]]:
                    if block := self._of(collection).get(rest[:end]):
                        return collection, block.name_full
        return None

    def _of(self, collection: str) -> dict[str, Struct]:
        if collection not in self.known:
            blocks = getattr(bpy.data, collection)
            self.known[collection] = {name: it for it in blocks for name in (_escaped(it.name_full), it.name_full)}
        return self.known[collection]


def _escaped(name: str) -> str:
    return CONTROL.sub(lambda found: ESCAPES.get(found[0], f"\\u{{{ord(found[0]):x}}}"), name)


def look_up(collection: str, name: str) -> Struct | None:
    return next((block for block in getattr(bpy.data, collection) if block.name_full == name), None)


def objects_using(block: Struct, view_layer: Struct) -> list[Struct]:
    """The nearest in the view layer: the object itself, those that have a material, or those that instance it."""
    users, present = bpy.data.user_map(), set(view_layer.objects)
    pending = [it for it in users if it.library == block] if block.id_type == "LIBRARY" else [block]
    seen, found = set(pending), []
    while pending:
        block = pending.pop()
        if block in present:
            found.append(block)
        elif block.id_type != "SCENE":
            pending += users[block] - seen
            seen |= users[block]
    return sorted(found, key=lambda it: it.name)
