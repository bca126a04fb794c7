// PMV: the attention learns from the vote of the heads of those who saw each sentence.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet(supervision={ type: 'aggregated', predicted: true }))
