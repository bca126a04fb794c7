// The upper bound: trained on the held-out domain's own labels.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum.gold, lib.encoders.scratch_quick { batch_size: 16 }, lib.methods.concat)
