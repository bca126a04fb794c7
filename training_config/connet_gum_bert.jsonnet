// ConNet across the genres of GUM: parts of speech, over frozen BERT.
// Choose the target with -o '{"dataset_reader.held_out_domain": "bio"}'.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.transformer() + lib.encoders.steady_matrices { training+: { num_epochs: 6 } }, lib.methods.connet())
