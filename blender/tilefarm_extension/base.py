"""What the operators have in common."""

from typing import Any, TypeAlias

import bpy

from .farm.commands import Refusal

# Any of Blender's own types, which it does not describe to a type checker.
Struct: TypeAlias = Any


class Operator(bpy.types.Operator):
    """Does its work in `run`, and shows a Refusal as an error."""

    def run(self, context: Struct) -> None:
        raise NotImplementedError

    def execute(self, context: Struct) -> set[str]:
        try:
            self.run(context)
        except Refusal as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        return {"FINISHED"}


def path_options() -> set[str]:
    """From 4.5 on, a path that may start with `//` must say so, or its field turns red."""
    return {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
