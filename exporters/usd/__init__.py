"""The exporter of USD stages. It copies out what Pixar's library composes, and what MaterialX's defines."""
