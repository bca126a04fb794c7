// ConNet across the genres of GUM: parts of speech, with no pretrained vectors.
// Choose the target with -o '{"dataset_reader.held_out_domain": "bio"}'.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.gum, lib.encoders.scratch_quick + lib.encoders.steady_matrices, lib.methods.connet())
