"""A shot that Blender also writes as USD."""

import bpy
from kit import add, assign, beside, material, world


def principled(name, **inputs):
    made, nodes = material(name)
    nodes.surface(nodes("BsdfPrincipled", **inputs))
    return made


def still_life():
    """It keeps to what the export carries: Principled materials, an image, lamps with a size, and an even world."""
    world((0.2, 0.25, 0.3))
    image = bpy.data.images.new("Grid", 64, 64)
    image.generated_type = "COLOR_GRID"
    image.save(filepath=beside("grid.png"))
    paper, nodes = material("Paper")
    nodes.surface(nodes("BsdfPrincipled", nodes("TexImage", image=bpy.data.images.load(beside("grid.png")))))
    bpy.ops.mesh.primitive_plane_add(size=8)
    bpy.context.object.data.materials.append(paper)
    for x, paint in (
        (-1.3, principled("Plastic", Base_Color=(0.7, 0.1, 0.1), Roughness=0.3)),
        (0, principled("Metal", Base_Color=(0.9, 0.7, 0.3), Metallic=1, Roughness=0.4)),
        (1.3, principled("Lamp", Emission_Color=(0.2, 0.6, 0.3), Emission_Strength=1)),
    ):
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.6, location=(x, 0, 0.6))
        bpy.ops.object.shade_smooth()
        bpy.context.object.data.materials.append(paint)
    add("Panel", assign(bpy.data.lights.new("Panel", "AREA"), energy=150, size=2), (2, -2, 4), (0, 0, 0))
    add("Bulb", assign(bpy.data.lights.new("Bulb", "POINT"), energy=100, shadow_soft_size=0.2), (-2, -1, 3))
    bpy.context.scene.camera = add("Camera", bpy.data.cameras.new("Camera"), (0, -5, 4), (0, 0, 0.3))
    bpy.ops.wm.usd_export(filepath=beside("shot.usdc"), generate_materialx_network=True, generate_preview_surface=False)
