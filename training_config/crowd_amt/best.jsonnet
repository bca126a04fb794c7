// The latent-truth CRF on AMT, with no gold dev set and so no bias on O.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amt, lib.encoders.transformer(), lib.methods.crowd)
