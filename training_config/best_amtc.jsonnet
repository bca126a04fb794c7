// The most accurate crowd model: a latent-truth CRF over frozen BERT.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer(), lib.methods.with_outside_bias(lib.methods.crowd, by_type=true))
