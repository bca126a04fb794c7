// HMM-SLM: a tagger trained on HMM-Crowd's labels.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.aggregated('hmm_crowd'))
