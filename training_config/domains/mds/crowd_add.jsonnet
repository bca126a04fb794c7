// Crowd-Add: a domain's vector is added to the scores.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.crowd_add('mean'))
