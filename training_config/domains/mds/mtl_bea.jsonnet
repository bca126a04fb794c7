// MTL-BEA: BEA aggregates the domains' heads.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.heads_vote('bea', { apply_to: ['hidden'] }))
