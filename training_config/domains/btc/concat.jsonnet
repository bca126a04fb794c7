// CONCAT: the source domains are pooled.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.concat)
