"""Names what a scene has and an export leaves out, and what Blender could not evaluate as the artist saw it."""

from collections.abc import Iterable

import bpy

from common.records import Notices

from .rna import Struct
from .session import Source
from .variation import curves

# These become settings of the whole job.
JOB_SETTINGS = ("cycles.", "render.motion_blur", "render.use_motion_blur", "render.film_transparent")
PASSIVE_NODES = {"CompositorNodeRLayers", "CompositorNodeComposite", "CompositorNodeViewer", "NodeGroupOutput"}
PASSIVE_NODES |= {"NodeReroute", "NodeFrame"}


def of_copy(copy: Struct, notices: Notices) -> None:
    shown = copy.object
    name = f"object `{shown.name_full}`"
    if not copy.show_self:
        return
    if shown.type == "GREASEPENCIL":
        notices.unsupported(f"{name} has Grease Pencil strokes, which tilefarm leaves out")
    if shown.type == "MESH" and shown.cycles.is_caustics_caster:
        notices.unsupported(f"{name} casts shadow caustics, which tilefarm finds only by path tracing")


def of_scene(source: Source, notices: Notices) -> None:
    scene, saved = source.scene, source.saved
    name = f"scene `{scene.name_full}`"
    if bpy.data.version[:2] > bpy.app.version[:2]:
        later = ".".join(map(str, bpy.data.version[:2]))
        lost = f"so Blender {bpy.app.version_string} may lose some of it; set TILEFARM_BLENDER to a later one"
        notices.unsupported(f"Blender {later} saved this file, {lost}")
    if saved["engine"] != "CYCLES":
        notices.add("info", f"{name} was saved for {saved['engine']}, and is rendered as Cycles would render it")
    if saved["use_compositing"] and (nodes := _compositor_nodes(scene)):
        notices.unsupported(f"{name} uses the compositor ({', '.join(nodes)}), which tilefarm does not run")
    strips = scene.sequence_editor.strips_all if saved["use_sequencer"] and scene.sequence_editor else ()
    if any(strip.type != "SOUND" and not strip.mute for strip in strips):
        notices.unsupported(f"{name} has strips in the sequencer, which tilefarm does not play")
    if saved["use_freestyle"] and source.view_layer.use_freestyle:
        notices.unsupported(f"{name} uses Freestyle, whose lines tilefarm leaves out")
    if saved["use_multiview"]:
        notices.unsupported(f"{name} is stereoscopic, and tilefarm renders one view between the eyes")
    if scene.render.use_simplify and (scene.cycles.use_camera_cull or scene.cycles.use_distance_cull):
        notices.unsupported(f"{name} culls objects that are far or out of view, and tilefarm keeps them")
    if scene.render.use_simplify and scene.cycles.texture_limit_render != "OFF":
        notices.unsupported(f"{name} limits the size of textures, and tilefarm takes them whole")
    if scene.render.use_stamp:
        notices.unsupported(f"{name} burns metadata into the image, which tilefarm does not")
    # A key on the seed only varies the noise, as tilefarm does anyway.
    keyed = {curve.data_path for curve in curves(scene)} - {"cycles.seed"}
    if settings := sorted(path for path in keyed if path.startswith(JOB_SETTINGS)):
        notices.unsupported(f"{name} animates {', '.join(settings)}, and tilefarm keeps to the saved frame's value")
    for group in bpy.data.node_groups if source.view_layer.aovs else ():
        if group.users and any(node.bl_idname == "ShaderNodeOutputAOV" for node in group.nodes):
            notices.unsupported(
                f"the AOV Output in node group `{group.name_full}` is left out; move it to the material"
            )
    others = [f"`{layer.name}`" for layer in scene.view_layers if layer.use and layer != source.view_layer]
    if others and source.options["view_layer"] is None:
        rendered = f"only the view layer `{source.view_layer.name}` is rendered"
        notices.add("warning", f"{rendered}; set `view_layer` to render {' or '.join(others)}")
    if bpy.app.version >= (5, 0) and (space := bpy.data.colorspace.working_space) != "Linear Rec.709":
        notices.unsupported(f"the file's working space is {space}, and tilefarm takes its colours for Linear Rec.709")


def _compositor_nodes(scene: Struct) -> list[str]:
    tree = scene.compositing_node_group if bpy.app.version >= (5, 0) else scene.use_nodes and scene.node_tree
    linked = {node for link in tree.links for node in (link.from_node, link.to_node)} if tree else set()
    return sorted({node.bl_label for node in linked if not node.mute and node.bl_idname not in PASSIVE_NODES})


def of_scripts(source: Source, blocks: Iterable[Struct], notices: Notices) -> None:
    """Blender marks a driver as invalid when it refuses or fails to run it, but only in the copy that it evaluates."""
    trusted = source.options["trust_scripts"]
    cure = "mend it in Blender" if trusted else "set `trust_scripts: true` if it needs Python and you trust the file"
    for block in blocks:
        for holder in (block, getattr(block, "node_tree", None)):
            animation = getattr(holder, "animation_data", None)
            for curve in animation.drivers if animation else ():
                driver = curve.driver
                if driver.type == "SCRIPTED" and not (curve.mute or driver.is_valid or driver.is_simple_expression):
                    place = f"`{curve.data_path}` of {block.id_type.lower()} `{block.name_full}`"
                    notices.unsupported(f"the driver `{driver.expression}` on {place} was not run; {cure}")
    for text in bpy.data.texts:
        if text.use_module and not trusted:
            notices.add("warning", f"the script `{text.name_full}` was not run; set `trust_scripts: true` to run it")
