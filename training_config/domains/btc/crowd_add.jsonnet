// Crowd-Add: a domain's vector is added to the scores.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.crowd_add('mean'))
