// ConNet on the crowd-labelled CoNLL-2003 data, with no pretrained vectors.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.scratch, lib.methods.connet_sharpened)
