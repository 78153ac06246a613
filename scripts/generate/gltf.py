"""What the scripts that write glTF share."""

from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]


def surface(name: str, color: Sequence[float], roughness: float, metallic: float = 0, **extensions: Json) -> Json:
    """A material. Each extension goes by its name without `KHR_materials_`."""
    factors = {"baseColorFactor": [*color, 1], "metallicFactor": metallic, "roughnessFactor": roughness}
    named = {f"KHR_materials_{extension}": values for extension, values in extensions.items()}
    return {"name": name, "pbrMetallicRoughness": factors} | ({"extensions": named} if named else {})
