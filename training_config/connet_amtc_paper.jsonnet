// ConNet on the crowd-labelled CoNLL-2003 data, by the authors' recipe.
// It needs: allennlp-multisource download amtc glove
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.paper, lib.methods.connet_paper)
