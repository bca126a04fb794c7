// MTL-MVT: the domains' heads take a majority vote.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.heads_vote('mvt', { apply_to: ['hidden'] }))
