// OMV: the attention learns from the majority vote of the annotators' labels.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet(supervision={ type: 'aggregated' }))
