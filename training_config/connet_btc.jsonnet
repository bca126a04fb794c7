// ConNet across the sections of the Broad Twitter Corpus: entities.
// Choose the target with -o '{"dataset_reader.held_out_domain": "a"}'.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.btc, lib.encoders.scratch_quick, lib.methods.connet())
