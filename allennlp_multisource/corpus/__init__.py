"""Labelled text in plain Python: the record, tag schemes and file formats."""
