"""Random node trees over Blender's input, texture and converter nodes. random_graphs.py renders them."""

import random
from dataclasses import dataclass
from typing import Any

import bpy

# One of bpy's objects, which have no types.
Blender = Any

INPUTS = "TexCoord NewGeometry ObjectInfo UVMap VertexColor Attribute CameraData LayerWeight Fresnel Tangent RGB Value"
TEXTURES = (
    "TexNoise TexVoronoi TexWave TexMagic TexBrick TexChecker TexGradient TexWhiteNoise TexGabor RadialTiling TexImage "
    "TexEnvironment TexIES"
)
CONVERTERS = (
    "Math VectorMath Mix MapRange Clamp Mapping VectorRotate VectorTransform Normal CombineXYZ SeparateXYZ "
    "CombineColor SeparateColor RGBToBW Invert Gamma BrightContrast HueSaturation ValToRGB RGBCurve VectorCurve "
    "FloatCurve Blackbody Wavelength"
)
# These have the most modes.
FAVOURITES = "Math Math Math VectorMath VectorMath Mix Mix TexNoise TexVoronoi TexVoronoi TexImage"
KINDS = [
    kind for kind in f"{INPUTS} {TEXTURES} {CONVERTERS} {FAVOURITES}".split() if hasattr(bpy.types, f"ShaderNode{kind}")
]

# Values at which nodes have special cases, or are folded.
SPECIAL = (0.0, 1.0, -1.0, 0.5, 2.0)
# Inputs that mean nothing near 1, or that would make all of a tile noise.
RANGES = {"Temperature": (500.0, 14000.0), "Wavelength": (360.0, 800.0), "Sides": (2.5, 8.0), "Detail": (0.0, 4.0)}
COLOR_ATTRIBUTE = "paint"


@dataclass(frozen=True)
class Assets:
    images: list[Blender]
    ies_texts: list[Blender]


def enabled(sockets: Blender) -> list[Blender]:
    return [socket for socket in sockets if socket.enabled and socket.type in ("VALUE", "VECTOR", "RGBA")]


def own_properties(node: Blender) -> list[Blender]:
    common = bpy.types.ShaderNode.bl_rna.properties
    return [it for it in node.bl_rna.properties if it.identifier not in common and not it.is_readonly]


class RandomTree:
    """Adds nodes to a tree, each fed by constants, by `point` and by the nodes before it."""

    def __init__(self, tree: Blender, seed: int, point: Blender, assets: Assets, kinds: list[str]) -> None:
        self.tree, self.random, self.point, self.assets, self.kinds = tree, random.Random(seed), point, assets, kinds
        # The output that was taken from each node.
        self.results: list[Blender] = []

    def grow(self) -> None:
        kind = self.random.choice(self.kinds)
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        self.choose_modes(node)
        self.choose_data(node, kind)
        sockets = enabled(node.inputs)
        for socket in sockets + (enabled(node.outputs) if kind in ("RGB", "Value", "Normal") else []):
            self.choose_value(socket)
        # The latest node feeds this one, so that every node counts in the result.
        chained = self.random.choice(sockets) if sockets and self.results else None
        for socket in sockets:
            if socket == chained:
                self.link(self.results[-1], socket, kind)
            elif self.random.random() < (0.8 if socket == sockets[0] else 0.2):
                self.link(self.random.choice([self.point, *self.results]), socket, kind)
        # The camera looks along a profile's axis, where the sign of a zero picks the azimuth.
        if kind == "TexIES" and not sockets[0].is_linked:
            self.link(self.point, sockets[0], kind)
        self.results.append(self.random.choice(enabled(node.outputs)))

    def link(self, source: Blender, socket: Blender, kind: str) -> None:
        if kind == "TexWhiteNoise":
            # It hashes a float's bits, which two renderers share only for whole numbers. Adding 0 mends a -0.
            source = self.vector_math("ADD", self.vector_math("FLOOR", self.affine(source, 3, 0.37)), self.zero())
            if socket.type == "VALUE":
                source = self.vector_math("DOT_PRODUCT", source, (1, 5, 0))
        elif socket.name in RANGES:
            least, most = RANGES[socket.name]
            source = self.affine(self.vector_math("FRACTION", source), most - least, least)
        self.tree.links.new(source, socket)

    def zero(self) -> Blender:
        """One that is not known until the tree runs."""
        return self.vector_math("SUBTRACT", self.point, self.point)

    def vector_math(self, operation: str, *operands: Blender) -> Blender:
        return vector_math(self.tree, operation, *operands)

    def affine(self, source: Blender, scale: float, offset: float) -> Blender:
        return self.vector_math("MULTIPLY_ADD", source, (scale,) * 3, (offset,) * 3)

    def number(self, least: float, most: float) -> float:
        special = [value for value in SPECIAL if least <= value <= most]
        return (
            self.random.choice(special) if special and self.random.random() < 0.2 else self.random.uniform(least, most)
        )

    def choose_value(self, socket: Blender) -> None:
        if socket.type == "VALUE":
            is_factor = socket.bl_idname == "NodeSocketFloatFactor"
            socket.default_value = self.number(*RANGES.get(socket.name, (0, 1) if is_factor else (-1, 3)))
        elif socket.type == "RGBA":
            socket.default_value = [self.number(0, 1.2) for _ in range(3)] + [1]
        else:
            socket.default_value = [self.number(-2, 2) for _ in socket.default_value]

    def choose_modes(self, node: Blender) -> None:
        for setting in own_properties(node):
            name = setting.identifier
            if setting.type == "BOOLEAN":
                setattr(node, name, self.random.random() < (0.1 if name == "from_instancer" else 0.5))
            elif setting.type == "INT":
                setattr(node, name, self.random.randint(setting.hard_min, min(setting.hard_max, 10)))
            elif setting.type == "FLOAT":
                setattr(node, name, self.number(max(setting.soft_min, 0), min(setting.soft_max, 2)))
            elif setting.type == "ENUM" and node.type != "TEX_IES" and name != "attribute_type":
                # Shaders have no rotations, though the menu that they share with geometry nodes does.
                items = [item.identifier for item in setting.enum_items if item.identifier != "ROTATION"]
                setattr(node, name, self.random.choice(items))

    def choose_data(self, node: Blender, kind: str) -> None:
        if hasattr(node, "image"):
            node.image = self.random.choice([*self.assets.images, None])
        if hasattr(node, "texture_mapping") and self.random.random() < 0.2:
            mapping = node.texture_mapping
            mapping.vector_type = self.random.choice(("POINT", "TEXTURE", "VECTOR", "NORMAL"))
            mapping.translation, mapping.rotation = ([self.number(-1, 1) for _ in range(3)] for _ in range(2))
            mapping.scale = [self.random.uniform(0.5, 2) for _ in range(3)]
            mapping.mapping_y = self.random.choice(("NONE", "X", "Y", "Y", "Z"))
        if kind == "TexIES":
            node.ies = self.random.choice(self.assets.ies_texts)
        elif kind == "Attribute":
            node.attribute_name = self.random.choice((COLOR_ATTRIBUTE, "UVMap", "position", "absent"))
        elif kind == "VertexColor":
            node.layer_name = self.random.choice((COLOR_ATTRIBUTE, "", "absent"))
        elif kind == "ValToRGB":
            self.choose_ramp(node.color_ramp)
        elif kind.endswith("Curve"):
            self.choose_curves(node.mapping)

    def choose_ramp(self, ramp: Blender) -> None:
        ramp.interpolation = self.random.choice(("LINEAR", "EASE", "CARDINAL", "B_SPLINE", "CONSTANT"))
        ramp.color_mode = self.random.choice(("RGB", "RGB", "HSV", "HSL"))
        for _ in range(self.random.randint(0, 3)):
            ramp.elements.new(self.random.random()).color = [self.random.random() for _ in range(4)]

    def choose_curves(self, mapping: Blender) -> None:
        mapping.extend = self.random.choice(("HORIZONTAL", "EXTRAPOLATED"))
        for curve in mapping.curves:
            curve.points[0].location.x += self.random.choice((0, 0.1))
            for _ in range(self.random.randint(0, 2)):
                curve.points.new(self.random.uniform(0.15, 0.9), self.random.random())
        mapping.update()


def vector_math(tree: Blender, operation: str, *operands: Blender) -> Blender:
    node = tree.nodes.new("ShaderNodeVectorMath")
    node.operation = operation
    for socket, operand in zip(node.inputs, operands, strict=False):
        if isinstance(operand, tuple):
            socket.default_value = operand
        else:
            tree.links.new(operand, socket)
    return enabled(node.outputs)[0]


def describe(output: Blender) -> str:
    """A node with its modes and its inputs, on one line."""

    def shown(value: Blender) -> str:
        if isinstance(value, bpy.types.ID):
            return str(value.name)
        if isinstance(value, float):
            return f"{value:.4g}"
        return str(value) if isinstance(value, str | int | None) else f"({', '.join(map(shown, value))})"

    def fed(socket: Blender) -> str:
        return f"<{socket.links[0].from_node.name}>" if socket.is_linked else shown(socket.default_value)

    node = output.node
    parts = [f"{it.identifier}={shown(getattr(node, it.identifier))}" for it in own_properties(node)]
    parts += [f"{socket.name}={fed(socket)}" for socket in enabled(node.inputs)]
    if hasattr(node, "texture_mapping") and tuple(node.texture_mapping.scale) != (1, 1, 1):
        parts.append(f"texture_mapping={node.texture_mapping.vector_type}")
    return f"{node.name}.{output.name}: {', '.join(parts)}"
