// Neural-Hidden-CRF: a CRF over latent true tags.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.neural_hidden_crf)
