// Multi-task tri-training on the target's text.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.tri_training)
