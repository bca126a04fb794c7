// MVS-SLM: a tagger trained on the sequence-level majority vote.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.aggregated('mvs'))
