// Crowd-Cat: an annotator's vector is joined to the hidden state.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.crowd_cat())
