// CL-MW: the crowd layer, with a matrix for each annotator.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.crowd_layer)
