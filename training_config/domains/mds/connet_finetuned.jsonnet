// ConNet whose second phase trains everything but the source matrices on the target's text.
local lib = import '../../lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.connet_finetuned({ apply_to: ['hidden'] }))
