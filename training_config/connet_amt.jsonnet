// ConNet with no gold dev set: it selects on held-out crowd labels.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amt, lib.encoders.scratch, lib.methods.connet_sharpened)
