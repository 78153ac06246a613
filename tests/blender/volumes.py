"""Volumes. The first scenes have closed forms, which tests/suite/blender/volumes.rs holds them to."""

import bpy
import numpy as np
from kit import add, assign, beside, camera, light, material, mesh, plain, world


def filled(closure, location=(0, 0, 0), scale=(1, 1, 1), kind="cube"):
    """`closure(nodes)` fills a solid that has no surface."""
    made, nodes = material()
    nodes.feed(nodes.output.inputs["Volume"], closure(nodes))
    return assign(mesh(kind, made, location), scale=scale)


def from_above(samples, pixels=16):
    assign(bpy.context.scene.render, resolution_x=pixels, resolution_y=pixels)
    bpy.context.scene.cycles.samples = samples
    return camera((0, 0, 5), None, type="ORTHO", ortho_scale=1)


def height(nodes):
    return nodes("SeparateXYZ", nodes("NewGeometry", out="Position"), out="Z")


def absorber(density):
    return lambda nodes: nodes("VolumeAbsorption", (0.75, 0.5, 0), density(nodes))


def two_slabs_that_overlap():
    """Optical depths of 2 and 0.5 in blue."""
    from_above(1)
    world((1, 1, 1))
    filled(absorber(lambda _: 1))
    filled(absorber(lambda _: 0.25), (0, 0, 0.5), (2, 2, 1))


def camera_inside():
    """Its near plane is 1.4 above the bottom."""
    from_above(1).location.z = 0.5
    world((1, 1, 1))
    filled(absorber(lambda _: 1))


def density_that_rises():
    """From 0 to 2, for an optical depth of 2."""
    from_above(256)
    world((1, 1, 1))
    filled(absorber(lambda nodes: nodes("Math", height(nodes), 1)))


def layer_that_the_majorants_miss():
    """It lies between the heights at which they are measured, and has an optical depth of 0.5 beside the rest's 1."""
    from_above(2048)
    world((1, 1, 1))

    def density(nodes):
        layer = nodes("Math", height(nodes), 0.02, 0.01, operation="COMPARE")
        return nodes("Math", layer, 25, 0.5, operation="MULTIPLY_ADD")

    filled(absorber(density))


def sunlit_slab(density=lambda _: 0.5):
    """The sun is behind the camera, and light scatters once."""
    from_above(256)
    bpy.context.scene.cycles.volume_bounces = 0
    light("SUN", (0, 0, 9), None, energy=10, angle=0)
    filled(lambda nodes: nodes("VolumeScatter", (1, 1, 1), density(nodes), -0.3))


def sunlit_slab_that_varies():
    sunlit_slab(lambda nodes: nodes("Math", height(nodes), 0.5, 0.5, operation="MULTIPLY_ADD"))


def glowing_slab():
    from_above(1)
    glow = {"Density": 1, "Emission_Strength": 3, "Absorption_Color": (0, 0, 0)}
    filled(lambda nodes: nodes("VolumePrincipled", (0, 0, 0), **glow))


def glow_over_a_volume_that_varies():
    """The second volume is empty, so it has next to no collisions of its own."""
    from_above(512)
    filled(lambda nodes: nodes("Emission", (1, 1, 1), 1.5))
    filled(absorber(lambda nodes: nodes("Math", height(nodes), 9, operation="GREATER_THAN")), scale=(2, 2, 2))


def sun_that_its_fog_does_not_block():
    sunlit_slab()
    blockers = bpy.data.collections.new("Blockers")
    blockers.objects.link(bpy.data.objects["Cube"])
    blockers.collection_objects[0].light_linking.link_state = "EXCLUDE"
    bpy.data.objects["Light"].light_linking.blocker_collection = blockers


def lamp_in_a_misty_world():
    assign(bpy.context.scene.cycles, samples=128, volume_bounces=2)
    camera()
    mesh("plane", plain((0.5, 0.5, 0.5)), size=8)
    mesh("cube", plain((0.8, 0.2, 0.1)), (0.8, 0, 0.5), size=1)
    light("POINT", (-0.5, 0, 1.5), energy=100, shadow_soft_size=0.1)
    nodes = world()
    nodes.feed(nodes.output.inputs["Volume"], nodes("VolumeScatter", (0.6, 0.8, 1), 0.08, 0.4))


def fire_from_grids():
    """A turned volume object with density, temperature and colour."""
    bpy.utils.expose_bundled_modules()
    import openvdb

    assign(bpy.context.scene.cycles, samples=64, volume_bounces=1)
    camera((0, -5, 1), (0, 0, 0))
    world((0.3, 0.3, 0.3))
    light("SUN", energy=3)
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, 40, dtype=np.float32)] * 3, indexing="ij")
    ball = np.clip(1 - x * x - 2 * y * y - z * z, 0, 1)
    grids = []
    for name, values in (("density", ball), ("temperature", ball * (z < 0)), ("color", np.stack([x, -x, z], -1) ** 2)):
        grid = openvdb.FloatGrid() if values.ndim == 3 else openvdb.Vec3SGrid()
        grid.copyFromArray(np.ascontiguousarray(values), ijk=(-20, -20, -20))
        grids.append(assign(grid, name=name, transform=openvdb.createLinearTransform(0.07)))
    openvdb.write(beside("fire.vdb"), grids)
    fire, nodes = material()
    settings = {"Color_Attribute": "color", "Density": 3, "Blackbody_Intensity": 1, "Temperature": 1500}
    nodes.feed(nodes.output.inputs["Volume"], nodes("VolumePrincipled", (1, 1, 1), **settings))
    volume = assign(bpy.data.volumes.new("Fire"), filepath=beside("fire.vdb"))
    volume.materials.append(fire)
    add("Fire", volume, rotation_euler=(0.2, 0.5, 0.3))


def six_grids_in_one_material():
    """The nth has the value n / 21, so together they give an optical depth of 2."""
    bpy.utils.expose_bundled_modules()
    import openvdb

    from_above(256)
    world((1, 1, 1))
    grids = [assign(openvdb.FloatGrid(), name=f"part{n}") for n in range(1, 7)]
    for n, grid in enumerate(grids, 1):
        grid.copyFromArray(np.full((16, 16, 16), n / 21, np.float32), ijk=(-8, -8, -8))
        grid.transform = openvdb.createLinearTransform(1 / 8)
    openvdb.write(beside("parts.vdb"), grids)
    smoke, nodes = material()
    density = 0
    for grid in grids:
        density = nodes("Math", density, nodes("Attribute", attribute_name=grid.name, out="Fac"))
    nodes.feed(nodes.output.inputs["Volume"], absorber(lambda _: density)(nodes))
    volume = assign(bpy.data.volumes.new("Smoke"), filepath=beside("parts.vdb"))
    volume.materials.append(smoke)
    add("Smoke", volume)


def floor_behind_many_slabs():
    """It is 5 from the camera."""
    from_above(1)
    mesh("plane", plain((0.5, 0.5, 0.5)))
    for level in range(1, 41):
        filled(absorber(lambda _: 0.1), (0, 0, level / 10), (1, 1, 0.02))


def flame_on_clear_film():
    from_above(1)
    bpy.context.scene.render.film_transparent = True
    filled(lambda nodes: nodes("Emission", (1, 1, 1), 1.5))


def smoke_in_thin_fog():
    """The smoke's optical depth is 1."""
    from_above(64)
    filled(lambda nodes: nodes("VolumeAbsorption", (0, 0, 0), 0.5))
    nodes = world()
    nodes.feed(nodes.output.inputs["Volume"], nodes("VolumeAbsorption", (0, 0, 0), 0.001))
