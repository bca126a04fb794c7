// MTL-MVT: the domains' heads take a majority vote.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_domains, lib.methods.heads_vote('mvt'))
