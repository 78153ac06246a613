"""Copies out what Blender evaluates for rendering. Its meaning is left to the renderer."""
