// CONCAT: the source domains are pooled.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.concat)
