"""How a scene is submitted. This is saved with the file."""

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from .base import path_options

TARGETS = (
    ("LOCAL", "This Machine", "Render in the background, one job after another, even when Blender is closed"),
    ("SPOOL", "Spool", "Queue the job in a folder that the farm's nodes take their work from"),
    ("SLURM", "Slurm", "Submit an array job to the cluster"),
    ("OPENJD", "Open Job Description", "Write a bundle for Deadline Cloud, or another farm that reads them"),
)


class Settings(bpy.types.PropertyGroup):
    # An empty set of options keeps a property from being animated.
    target: EnumProperty(name="Send To", description="Who renders the job", items=TARGETS, options=set())
    spool: StringProperty(name="Spool", description="The spool's folder", subtype="DIR_PATH", options=path_options())
    priority: IntProperty(name="Priority", description="Higher goes first", soft_min=-10, soft_max=10, options=set())
    partition: StringProperty(name="Partition", description="The part of the cluster that renders", options=set())
    time_limit: StringProperty(
        name="Time Limit",
        description="For each task, such as 4h. A task that reaches it saves its work and queues again",
        options=set(),
    )
    chunk: IntProperty(name="Frames per Task", description="Frames in each task", default=10, min=1, options=set())
    gpus: IntProperty(name="GPUs per Task", description="GPUs for each task", default=1, min=0, options=set())
    spread: BoolProperty(
        name="First, Last and Middle First",
        description="Render frames from all over the shot first, so that a mistake shows early",
        options=set(),
    )
    movie: BoolProperty(
        name="Movie for Review",
        description="Also make an .mp4 beside the frames, once they are all there. The farm needs ffmpeg",
        options=set(),
    )


CLASSES = (Settings,)
