// MVT-SLM: a tagger trained on the token-level majority vote.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.aggregated('mvt'))
