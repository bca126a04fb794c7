// MTL-BEA: BEA aggregates the domains' heads.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_domains, lib.methods.heads_vote('bea'))
