// DS-SLM: a tagger trained on Dawid-Skene's labels.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.aggregated('dawid_skene'))
