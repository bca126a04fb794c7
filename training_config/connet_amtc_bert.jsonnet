// ConNet on the crowd-labelled CoNLL-2003 data, over frozen BERT.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet_sharpened)
