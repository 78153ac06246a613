"""Simulations. One that is not baked gives a frame that depends on the frames that were evaluated before it."""

import os
from collections.abc import Iterator
from pathlib import Path

import bpy

from common.records import Notices

from . import rna
from .rna import Struct

CURE = "so its frames are right only if one process exports them all in order; bake it in Blender"


def name_unbaked(scene: Struct, objects: list[Struct], notices: Notices) -> None:
    world = scene.rigidbody_world
    if world and world.enabled and world.collection and not _holds_bake(world.point_cache):
        bodies = [it.rigid_body for it in world.collection.all_objects if it.rigid_body]
        if any(body.type == "ACTIVE" and body.enabled for body in bodies):
            notices.unsupported(f"the rigid body world of scene `{scene.name_full}` is not baked, {CURE}")
    for it, modifier in _modifiers(objects):
        if not _is_baked(it, modifier):
            notices.unsupported(f"the simulation `{modifier.name}` of object `{it.name_full}` is not baked, {CURE}")


def cache_folders(scene: Struct, objects: list[Struct]) -> Iterator[tuple[Struct, str]]:
    """Where bakes lie outside the .blend, each with its owner."""
    folders = [(scene, _folder_of(scene.rigidbody_world.point_cache))] if scene.rigidbody_world else []
    for it, modifier in _modifiers(objects):
        folders += [(it, _folder_of(cache)) for cache in _point_caches(modifier)]
        if (domain := _domain(modifier)) and domain.has_cache_baked_any:
            folders.append((it, domain.cache_directory))
        if modifier.type == "NODES":
            folders += [(it, _bake_folder(modifier, bake)) for bake in modifier.bakes]
    return ((owner, rna.absolute_path(folder, owner)) for owner, folder in folders if folder)


def _modifiers(objects: list[Struct]) -> list[tuple[Struct, Struct]]:
    return [(it, modifier) for it in objects for modifier in it.modifiers if modifier.show_render]


def _domain(modifier: Struct) -> Struct | None:
    return modifier.domain_settings if modifier.type == "FLUID" and modifier.fluid_type == "DOMAIN" else None


def _point_caches(modifier: Struct) -> list[Struct]:
    match modifier.type:
        case "CLOTH" | "SOFT_BODY":
            return [modifier.point_cache]
        case "DYNAMIC_PAINT" if modifier.canvas_settings:
            surfaces = modifier.canvas_settings.canvas_surfaces
            return [it.point_cache for it in surfaces if it.is_active and it.surface_format == "VERTEX"]
        case "PARTICLE_SYSTEM":
            system, settings = modifier.particle_system, modifier.particle_system.settings
            moves = settings.type == "EMITTER" and settings.physics_type not in ("NO", "KEYED")
            return [system.point_cache] if moves or system.use_hair_dynamics else []
    return []


def _holds_bake(cache: Struct) -> bool:
    return bool(cache.is_baked or cache.use_external)


def _folder_of(cache: Struct) -> str | None:
    if cache.use_external:
        return str(cache.filepath)
    return f"//blendcache_{Path(bpy.data.filepath).stem}" if cache.use_disk_cache and cache.is_baked else None


def _bake_folder(modifier: Struct, bake: Struct) -> str:
    if bake.use_custom_path:
        return str(bake.directory)
    return os.path.join(modifier.bake_directory, str(bake.bake_id)) if modifier.bake_directory else ""


def _is_baked(it: Struct, modifier: Struct) -> bool:
    if domain := _domain(modifier):
        return bool(domain.has_cache_baked_any)
    if modifier.type != "NODES":
        return all(map(_holds_bake, _point_caches(modifier)))
    zones = [bake for bake in modifier.bakes if bake.node and bake.node.bl_idname == "GeometryNodeSimulationOutput"]
    return all(_is_on_disk(it, modifier, bake) or _is_packed(it, modifier, bake) for bake in zones)


def _is_on_disk(it: Struct, modifier: Struct, bake: Struct) -> bool:
    folder = _bake_folder(modifier, bake)
    return bool(folder) and any(Path(rna.absolute_path(folder, it)).glob("meta/*"))


def _is_packed(it: Struct, modifier: Struct, bake: Struct) -> bool:
    """No property says so. But packing a copy's bake from a folder that is not there fails, unless it is packed."""
    copy = it.copy()
    try:
        twin = next(other for other in copy.modifiers[modifier.name].bakes if other.bake_id == bake.bake_id)
        twin.use_custom_path, twin.directory = True, os.path.join(bpy.app.tempdir, "absent")
        named = {"session_uid": copy.session_uid, "modifier_name": modifier.name, "bake_id": bake.bake_id}
        return "FINISHED" in bpy.ops.object.geometry_node_bake_pack_single(**named)
    except RuntimeError:
        return False
    finally:
        bpy.data.objects.remove(copy)
