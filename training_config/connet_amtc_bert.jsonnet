// ConNet on the crowd-labelled CoNLL-2003 data, over frozen BERT.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet_sharpened)
