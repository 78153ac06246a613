"""Charts of the texture nodes in all their modes. Each pixel reads one point, so one sample has no noise."""

from itertools import product

import bpy
import kit
import numpy as np

PIXELS = 8
DIMENSIONS = ("1D", "2D", "3D", "4D")


def affine(nodes, vector, scale, offset):
    return nodes("VectorMath", vector, (scale,) * 3, (offset,) * 3, operation="MULTIPLY_ADD")


def tiles(items):
    """Yields each item with its nodes and a point, on a slope through the unit cube and past it on every side."""
    bpy.context.scene.cycles.samples = 1
    for item, nodes, tile in kit.chart(items, PIXELS):
        tile.data.materials[0].cycles.emission_sampling = "NONE"
        pixel = nodes("VectorMath", affine(nodes, nodes("TexCoord", out="UV"), PIXELS, 0), operation="FLOOR")
        slope = {"Location": (-0.41, -0.73, 0.13), "Rotation": (0.5, 0.3, 0.2), "Scale": (0.29, 0.31, 1)}
        yield item, nodes, nodes("Mapping", pixel, **slope), tile


def show(nodes, value):
    """Squeezes any number to between 0 and 1."""
    size = affine(nodes, nodes("VectorMath", value, operation="ABSOLUTE"), 2, 2)
    nodes.emit(affine(nodes, nodes("VectorMath", value, size, operation="DIVIDE"), 1, 0.5))


def domain(point, dimensions):
    return dict.fromkeys({"1D": ["W"], "4D": ["Vector", "W"]}.get(dimensions, ["Vector"]), point)


def noises():
    kinds = [{}, {"normalize": False}, {"Distortion": 0.7}, {"noise_type": "MULTIFRACTAL"}]
    kinds += [{"noise_type": "HETERO_TERRAIN", "Offset": 0.4}]
    kinds += [{"noise_type": f"{kind}_MULTIFRACTAL", "Offset": 0.7, "Gain": 1.4} for kind in ("HYBRID", "RIDGED")]
    for kind, size in product(kinds, DIMENSIONS):
        yield "TexNoise", size, {"noise_dimensions": size, "Detail": 1.6, "Lacunarity": 2.3, "out": "Color", **kind}


def cells():
    octaves = {"Detail": 1.4, "Roughness": 0.6, "normalize": True}
    features = ("F1", "F2", "SMOOTH_F1")
    for size in DIMENSIONS:
        outputs = ("Distance", "Color", "W" if size in ("1D", "4D") else "Position")
        forms = [{"feature": feature, "out": out, **octaves} for feature, out in product(features, outputs)]
        forms += [{"feature": "DISTANCE_TO_EDGE", **more} for more in ({}, octaves)] + [{"feature": "N_SPHERE_RADIUS"}]
        if size == "3D":
            metrics = ({"distance": "MANHATTAN"}, {"distance": "CHEBYCHEV"}, {"distance": "MINKOWSKI", "Exponent": 1.4})
            forms += [{"feature": feature, **metric} for feature, metric in product(features, metrics)]
        for form in forms:
            yield "TexVoronoi", size, {"voronoi_dimensions": size, "Randomness": 0.9, **form}


def formulas():
    for profile, axis in zip(("SIN", "SAW", "TRI", "SIN"), ("X", "Y", "Z", None), strict=True):
        yield "TexWave", {"wave_profile": profile, "bands_direction": axis or "DIAGONAL", "Scale": 0.6}
        yield "TexWave", {"wave_type": "RINGS", "rings_direction": axis or "SPHERICAL", "Distortion": 3, "Scale": 0.6}
    for kind in ("LINEAR", "QUADRATIC", "EASING", "DIAGONAL", "SPHERICAL", "QUADRATIC_SPHERE", "RADIAL"):
        yield "TexGradient", {"gradient_type": kind}
    for depth in (0, 4, 10):
        yield "TexMagic", {"turbulence_depth": depth, "Scale": 0.8, "Distortion": 1.2}
    for kind, out in product(("2D", "3D"), range(3)):
        yield "TexGabor", {"gabor_type": kind, "Anisotropy": 0.6, "out": out}
    yield "TexChecker", {}
    yield "TexBrick", {"Scale": 1.3, "Mortar_Size": 0.08, "Mortar_Smooth": 0.8, "squash": 0.6, "offset_frequency": 3}
    if hasattr(bpy.types, "ShaderNodeRadialTiling"):
        for sides, roundness, normalize in product((5, 3.6), (0, 0.6, 1), (False, True)):
            yield "RadialTiling", {"Sides": sides, "Roundness": roundness, "normalize": normalize}
        for out in (1, 2, 3):
            yield "RadialTiling", {"Sides": 3.6, "Roundness": 0.6, "out": out}


def patterns():
    forms = [*noises(), *cells(), *((kind, "3D", form) for kind, form in formulas())]
    forms += [("TexWhiteNoise", size, {"noise_dimensions": size, "out": "Color"}) for size in DIMENSIONS]
    forms += [("TexNoise", "3D", {"mapped": kind}) for kind in ("POINT", "TEXTURE", "VECTOR", "NORMAL")]
    for (kind, size, form), nodes, point, _ in tiles(forms):
        mapped = form.pop("mapped", None)
        where = domain(point, size)
        if kind == "TexWhiteNoise":
            whole = nodes("VectorMath", affine(nodes, point, 4, 0), operation="FLOOR")
            inputs = {"Vector": whole, "W": nodes("SeparateXYZ", whole)}
            where = {name: inputs[name] for name in where}
        value = nodes(kind, **where, **form)
        if mapped:
            kit.assign(value.node.texture_mapping, vector_type=mapped, mapping_x="Z", mapping_z="NONE")
            kit.assign(value.node.texture_mapping, translation=(1, 2, 3), rotation=(0.3, 0.5, 1), scale=(0.6, 1, -2))
        show(nodes, value)


def picture(name, seed=0, is_packed=False, **properties):
    drawn = bpy.data.images.new(name, 5, 3, alpha=True, float_buffer="deep" in name, is_data=True)
    drawn.pixels = np.random.default_rng(seed).uniform(0.2, 1, 60)
    drawn.file_format = "OPEN_EXR" if name.endswith("exr") else "PNG"
    drawn.save(filepath=kit.beside(name))
    loaded = kit.assign(bpy.data.images.load(kit.beside(name)), **properties)
    if is_packed:
        loaded.pack()
    return loaded


def udim_set():
    made = bpy.data.images.new("set", 4, 4, tiled=True)
    picture("set.1001.png", 1)
    picture("set.1012.png", 2)
    made.tiles.new(1012)
    made.filepath = kit.beside("set.<UDIM>.png")
    made.reload()
    return made


def profile(kind, vertical, horizontal):
    candelas = np.random.default_rng(kind).uniform(3, 20, len(vertical) * len(horizontal))
    numbers = [1, -1, 1, len(vertical), len(horizontal), kind, 2, 0, 0, 0, 1, 1, 60, *vertical, *horizontal, *candelas]
    text = bpy.data.texts.new("profile")
    text.write(f"IESNA91\nTILT=NONE\n{' '.join(map(str, numbers))}\n")
    return text


def images():
    plain = picture("plain.png")
    data, sequence = picture("plain.png"), picture("frame001.png", source="SEQUENCE")
    data.colorspace_settings.name = "Non-Color"
    picture("frame004.png", 4)
    grid = kit.assign(bpy.data.images.new("grid", 8, 8), generated_type="COLOR_GRID")
    pictures = [data, sequence, udim_set(), grid, None]
    modes = ("STRAIGHT", "PREMUL", "CHANNEL_PACKED", "NONE")
    for name, mode, is_packed in product(("plain.png", "deep.png", "deep.exr"), modes, (False, True)):
        pictures.append(picture(name, 0, is_packed, alpha_mode=mode))
    forms = [("TexImage", {"image": image}, reads_alpha) for image, reads_alpha in product(pictures, (False, True))]
    for interpolation, extension in product(("Closest", "Linear", "Cubic"), ("REPEAT", "EXTEND", "CLIP", "MIRROR")):
        forms.append(("TexImage", {"image": plain, "interpolation": interpolation, "extension": extension}, True))
    for kind, blend in (("SPHERE", 0), ("TUBE", 0), ("BOX", 0), ("BOX", 0.1), ("BOX", 1)):
        forms.append(("TexImage", {"image": plain, "projection": kind, "projection_blend": blend}, False))
    for kind in ("EQUIRECTANGULAR", "MIRROR_BALL"):
        forms.append(("TexEnvironment", {"image": plain, "projection": kind}, False))
    profiles = [profile(1, range(0, 181, 45), range(0, last + 1, 45)) for last in (0, 90, 180, 315)]
    profiles += [profile(kind, range(it, 91, 30), range(it, 91, 45)) for kind, it in product((2, 3), (-90, 0))]
    forms += [("TexIES", {"ies": text}, False) for text in [*profiles, None]]
    for (kind, form, reads_alpha), nodes, point, tile in tiles(forms):
        if form.get("projection") == "BOX":
            tile.data.normals_split_custom_set_from_vertices([(0.48, -0.6, 0.64)] * 4)
        node = nodes.node(kind, point, **form)
        if form.get("image") == sequence:
            kit.assign(node.image_user, frame_duration=9, frame_offset=3)
        color = node.outputs[0]
        show(nodes, nodes("VectorMath", color, node.outputs[1], operation="ADD") if reads_alpha else color)
