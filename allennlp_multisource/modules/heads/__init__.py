"""Heads, which turn any encoder's states into spans or classes."""
