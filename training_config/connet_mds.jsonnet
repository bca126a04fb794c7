// ConNet across the products of Multi-Domain Sentiment (transductive).
// Choose the target with -o '{"dataset_reader.held_out_domain": "dvd"}'.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.counts, lib.methods.connet({ apply_to: ['hidden'] }))
