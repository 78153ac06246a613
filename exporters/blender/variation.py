"""Which objects may differ from frame to frame, judged once from the file so that every frame and shard agrees.

The renderer keeps what cannot differ on the device. To err towards "may" costs only time.
"""

from collections import defaultdict

import bpy

from .rna import Struct

TIMED_MODIFIERS = frozenset(
    {"BUILD", "CLOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "SOFT_BODY", "WAVE"}
)
TIMED_NODES = frozenset({"GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput", "GeometryNodeBake"})
# These make a shape that depends on where their object is.
PLACED_NODES = frozenset({"GeometryNodeSelfObject", "GeometryNodeObjectInfo", "GeometryNodeCollectionInfo"})
TRANSFORM = ("location", "rotation_", "scale", "delta_", "constraints")
VISIBILITY = ("hide_", "visible_", "is_holdout")
# Nothing that these do changes a shape or a place.
APPEARANCE = ("MATERIAL", "WORLD", "LIGHT", "ACTION", "SCENE")


def curves(block: Struct) -> list[Struct]:
    """Its drivers, and the curves of its actions."""
    if (animation := getattr(block, "animation_data", None)) is None:
        return []
    players = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
    found = list(animation.drivers)
    # A meta strip plays the strips inside it.
    for player in players:
        players += getattr(player, "strips", ())
        if player.action and player.action_slot:
            bags = [strip.channelbag(player.action_slot) for layer in player.action.layers for strip in layer.strips]
            found += [curve for bag in bags if bag for curve in bag.fcurves]
    return found


class Variation:
    def __init__(self) -> None:
        self.uses: dict[Struct, set[Struct]] = defaultdict(set)
        for block, users in bpy.data.user_map().items():
            if block.id_type not in APPEARANCE and getattr(block, "type", None) != "SHADER":
                for user in users:
                    self.uses[user].add(block)
        users_of = defaultdict(list)
        for user, used in self.uses.items():
            for block in used:
                users_of[block].append(user)
        # Whatever varies in any way, or uses something that does.
        self.varying = {block for block in {*users_of, *bpy.data.objects} if _is_timed(block) or curves(block)}
        waiting = list(self.varying)
        while waiting:
            found = [user for user in users_of[waiting.pop()] if user not in self.varying]
            self.varying.update(found)
            waiting += found
        self.known: dict[Struct, tuple[bool, bool, bool]] = {}

    def may_vary(self, it: Struct) -> bool:
        return it.original in self.varying

    def of_copies(self, shown: Struct, instancer: Struct | None) -> dict[str, bool]:
        """The flags of a prototype. The objects are originals."""
        moves, changes, reshapes = self._of_object(shown)
        if instancer is not None:
            also_moves, also_changes, _ = self._of_object(instancer)
            moves, changes = moves or also_moves or also_changes, changes or also_changes
        return {"moves": moves, "changes": changes, "reshapes": reshapes}

    def _of_object(self, it: Struct) -> tuple[bool, bool, bool]:
        if it not in self.varying:
            return False, False, False
        if it not in self.known:
            reshapes = self._reshapes(it)
            blinks = any(curve.data_path.startswith(VISIBILITY) for curve in curves(it))
            self.known[it] = (self._moves(it), reshapes or blinks, reshapes)
        return self.known[it]

    def _moves(self, it: Struct) -> bool:
        keyed = any(curve.data_path.startswith(TRANSFORM) for curve in curves(it))
        return bool(keyed or it.constraints or it.rigid_body or it.parent in self.varying)

    def _reshapes(self, it: Struct) -> bool:
        if _has_timed_shape(it) or any(not curve.data_path.startswith(TRANSFORM + VISIBILITY) for curve in curves(it)):
            return True
        if it.type == "META" or it.parent_type in ("ARMATURE", "LATTICE") or self._is_shaped_by_place(it):
            return True
        # A parent, or the target of a constraint, only moves it.
        movers = {it, it.parent, *(getattr(constraint, "target", None) for constraint in it.constraints)}
        return not self.varying.isdisjoint(self.uses[it] - movers)

    def _is_shaped_by_place(self, it: Struct) -> bool:
        for modifier in it.modifiers:
            pointers = (name for name, about in modifier.bl_rna.properties.items() if about.type == "POINTER")
            if any(isinstance(getattr(modifier, name), bpy.types.Object | bpy.types.Collection) for name in pointers):
                return True
            if getattr(modifier, "texture_coords", None) == "GLOBAL":
                return True
            if modifier.type == "NODES" and not PLACED_NODES.isdisjoint(node_types(modifier.node_group)):
                return True
        return False


def node_types(tree: Struct | None) -> set[str]:
    """Of its nodes and those of its groups."""
    trees, types = [tree] if tree else [], set()
    for inner in trees:
        for node in (node for node in inner.nodes if not node.mute):
            types.add(node.bl_idname)
            if (group := getattr(node, "node_tree", None)) and group not in trees:
                trees.append(group)
    return types


def _has_timed_shape(it: Struct) -> bool:
    emits = any(system.settings.type == "EMITTER" or system.use_hair_dynamics for system in it.particle_systems)
    return emits or any(modifier.type in TIMED_MODIFIERS for modifier in it.modifiers)


def _is_timed(block: Struct) -> bool:
    match block.id_type:
        case "OBJECT":
            return bool(block.rigid_body) or _has_timed_shape(block)
        case "NODETREE":
            return any(node.bl_idname in TIMED_NODES for node in block.nodes)
        case "IMAGE":
            return block.source in ("SEQUENCE", "MOVIE")
        case "VOLUME":
            return bool(block.is_sequence)
        case "CACHEFILE" | "MOVIECLIP":
            return True
    return False
