// Crowd-Cat: a domain's vector is joined to the hidden state.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick, lib.methods.crowd_cat('mean'))
