// MTL-BEA: BEA aggregates the domains' heads.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick + lib.encoders.steady_matrices, lib.methods.heads_vote('bea'))
