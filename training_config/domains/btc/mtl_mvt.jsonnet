// MTL-MVT: the domains' heads take a majority vote.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.heads_vote('mvt'))
