// MTL-BEA: BEA aggregates the annotators' heads at test time.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.heads_vote('bea'))
