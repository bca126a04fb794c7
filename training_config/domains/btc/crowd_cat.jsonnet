// Crowd-Cat: a domain's vector is joined to the hidden state.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.crowd_cat('mean'))
