"""Labelled text as its sources gave it, and the view of tokens and tags that models need."""
