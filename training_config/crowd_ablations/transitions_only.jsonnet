// DP(2): the matrices act on transitions, and the bare model predicts.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.decoupled({ apply_to: ['transitions'], attention: false }))
