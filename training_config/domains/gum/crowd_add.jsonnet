// Crowd-Add: a domain's vector is added to the scores.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick, lib.methods.crowd_add('mean'))
