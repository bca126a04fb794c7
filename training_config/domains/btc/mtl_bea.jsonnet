// MTL-BEA: BEA aggregates the domains' heads.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.heads_vote('bea'))
