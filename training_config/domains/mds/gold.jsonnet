// The upper bound: trained on the held-out domain's own labels.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds.gold, lib.encoders.counts, lib.methods.concat)
