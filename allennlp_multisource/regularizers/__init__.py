"""Distances between two sets of activations."""
