"""Records as AllenNLP instances: readers, token indexers, fields and loaders."""
