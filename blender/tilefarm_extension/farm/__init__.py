"""The life of a job, from its export to its last frame.

Nothing here imports bpy. It runs in a Python of its own, where it may wait for tilefarm, Slurm or a slow disk, and
where it outlives Blender.
"""
