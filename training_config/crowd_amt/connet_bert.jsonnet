// ConNet on AMT over frozen BERT, with no gold dev set.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amt, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet_sharpened)
