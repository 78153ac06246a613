"""Charts of Cycles' BSDFs, as balls under a coloured sky and a low sun."""

import bpy
import kit

RED, GREEN, GOLD, PALE, DARK = (0.8, 0.1, 0.05), (0.1, 0.7, 0.2), (1, 0.7, 0.3), (0.75, 0.95, 0.85), (0.02, 0.02, 0.04)


def balls(shaders, samples=128):
    """Each item is a kind of node and its settings, where a function stands for what it makes of the tile's nodes."""
    for (kind, settings), nodes, _ in kit.chart(shaders, 16, "uv_sphere"):
        nodes.surface(nodes(kind, **{name: it(nodes) if callable(it) else it for name, it in settings.items()}))
    sky = kit.world()
    sky.surface(sky("Background", sky("VectorMath", sky("TexCoord"), (0.3,) * 3, (0.4,) * 3, operation="MULTIPLY_ADD")))
    kit.light("SUN", (3, 1, 2), energy=1.5, angle=0.6)
    kit.assign(bpy.context.scene.cycles, samples=samples, max_bounces=6)


def leaning(nodes):
    return nodes("VectorMath", nodes("NewGeometry", out="Normal"), (0.7, 0.3, 0))


def aslant(nodes):
    """Cycles does not make a portal's direction a unit vector, and the sky would show that."""
    return nodes("VectorMath", leaning(nodes), operation="NORMALIZE")


def facing(nodes):
    return nodes("LayerWeight", out="Facing")


def principled():
    coated, glass = {"Coat_Weight": 1, "Roughness": 0.7}, {"Transmission_Weight": 1, "Base_Color": PALE}
    film = {"Thin_Film_Thickness": 250, "Thin_Film_IOR": 2.2}
    layers = [
        {"Base_Color": RED},
        {"Base_Color": DARK, "IOR": 2.5, "Specular_Tint": GREEN, "Specular_IOR_Level": 0.9},
        {"Base_Color": GOLD, "Diffuse_Roughness": 1, "Specular_IOR_Level": 0},
        {"Base_Color": GOLD, "Metallic": 1, "Roughness": 0.9},
        {"Base_Color": GOLD, "Metallic": 1, "Roughness": 0.9, "distribution": "GGX"},
        {"Base_Color": PALE, "Metallic": facing, "Specular_Tint": RED, "Roughness": 0.3},
        {"Base_Color": PALE, "Metallic": 1, "Anisotropic": 0.9, "Anisotropic_Rotation": 0.15},
        coated | {"Coat_Tint": GREEN, "Coat_Weight": 0.7, "Emission_Strength": 0.3},
        coated | {"Base_Color": DARK, "Coat_IOR": 2.5, "Coat_Roughness": 0.3, "Normal": leaning},
        coated | {"Base_Color": DARK, "Coat_IOR": 2.5, "Coat_Roughness": 0.3, "Coat_Normal": leaning},
        {"Base_Color": DARK, "Sheen_Weight": 1, "Sheen_Tint": GOLD, "Sheen_Roughness": 0.7},
        glass | {"Roughness": 0},
        glass | film | {"Roughness": 0.6, "Transmission_Weight": 0.8},
        {"Base_Color": GREEN, "Alpha": facing, "Emission_Strength": 0.2},
        film | {"Base_Color": DARK},
        film | {"Base_Color": (0.5,) * 3, "Metallic": 1},
    ]
    balls(("BsdfPrincipled", settings) for settings in layers)


def others():
    brushed = {"Color": PALE, "Roughness": 0.4, "Rotation": 0.1}
    balls(
        [
            ("BsdfDiffuse", {"Color": GOLD, "Roughness": 0.7, "Normal": leaning}),
            ("BsdfTranslucent", {"Color": GREEN}),
            ("BsdfAnisotropic", {"Color": GOLD, "Roughness": 0.1, "Normal": leaning}),
            ("BsdfAnisotropic", brushed | {"distribution": "GGX", "Anisotropy": 0.7}),
            ("BsdfAnisotropic", brushed | {"distribution": "BECKMANN", "Anisotropy": -0.5}),
            ("BsdfAnisotropic", brushed | {"distribution": "ASHIKHMIN_SHIRLEY", "Anisotropy": 0.5}),
            ("BsdfMetallic", {"Base_Color": RED, "Edge_Tint": GREEN, "Anisotropy": 0.8}),
            ("BsdfMetallic", {"fresnel_type": "PHYSICAL_CONDUCTOR", "IOR": (0.2, 0.9, 1.4), "Roughness": 0.8}),
            ("BsdfGlass", {"Color": GOLD, "Roughness": 0.7}),
            ("BsdfGlass", {"Color": PALE, "Roughness": 0.3, "distribution": "BECKMANN", "IOR": 2}),
            ("BsdfRefraction", {"Color": PALE, "Roughness": 0.3}),
            ("BsdfSheen", {"Color": PALE, "Roughness": 0.8}),
            ("BsdfSheen", {"Color": PALE, "Roughness": 0.6, "distribution": "ASHIKHMIN"}),
            ("BsdfToon", {"Color": RED, "Size": 0.5, "Smooth": 0.3}),
            ("BsdfToon", {"Color": GREEN, "Size": 0.3, "Smooth": 0.1, "component": "GLOSSY"}),
            ("BsdfRayPortal", {"Color": GOLD, "Position": lambda it: it("CombineXYZ", 0, 0, 3), "Direction": aslant}),
        ]
    )


def crowded():
    """Far more lobes than a shader's list holds."""
    for seed, nodes, _ in kit.chart(range(4), 16, "uv_sphere"):
        mixed = nodes("BsdfDiffuse", RED)
        for index in range(1, 8):
            color = [RED, GREEN, GOLD, PALE][(seed + index) % 4]
            layer = nodes("BsdfPrincipled", color, Metallic=0.5, Roughness=0.2 + index / 10, Coat_Weight=0.5)
            mixed = nodes("MixShader", 1 / (index + 1), mixed, layer)
        nodes.surface(mixed)
    kit.world((0.5, 0.5, 0.5))
    kit.light("SUN", (3, 1, 2), energy=1.5, angle=0.6)
    bpy.context.scene.cycles.samples = 128


def approximated():
    balls([("BsdfHairPrincipled", {"model": "HUANG"})], 1)
