// MVT-SLM on AMT, with no gold dev set.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amt, lib.encoders.transformer(), lib.methods.aggregated('mvt'))
