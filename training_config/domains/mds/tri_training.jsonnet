// Multi-task tri-training on the target's text.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.tri_training)
