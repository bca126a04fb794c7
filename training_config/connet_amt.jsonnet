// ConNet with no gold dev set: it selects on held-out crowd labels.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amt, lib.encoders.scratch, lib.methods.connet_sharpened)
