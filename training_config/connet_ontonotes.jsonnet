// ConNet across the genres of OntoNotes 5.0: entities.
// Choose the target with -o '{"dataset_reader.held_out_domain": "bn"}'.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.ontonotes, lib.encoders.scratch_quick, lib.methods.connet())
