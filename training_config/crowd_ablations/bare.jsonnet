// DP(1+2): the matrices act on both, and the bare model predicts.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.decoupled({ attention: false }))
