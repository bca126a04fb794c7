// CRF-MA: one latent annotator of each sentence is right.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.crf_ma)
