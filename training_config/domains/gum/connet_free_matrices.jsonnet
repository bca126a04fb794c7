// ConNet whose matrices learn as fast as the rest, as in the paper.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick, lib.methods.connet())
