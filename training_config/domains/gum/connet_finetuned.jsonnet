// ConNet whose second phase trains everything but the source matrices on the target's text.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick + lib.encoders.steady_matrices, lib.methods.connet_finetuned())
