"""Heads, which turn any encoder's states into tags, spans or classes."""
