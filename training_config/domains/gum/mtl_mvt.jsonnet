// MTL-MVT: the domains' heads take a majority vote.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick + lib.encoders.steady_matrices, lib.methods.heads_vote('mvt'))
