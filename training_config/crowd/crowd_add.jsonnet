// Crowd-Add: an annotator's vector is added to the tag scores.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.crowd_add())
