// The upper bound: the same sentences with their expert labels.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc.gold, lib.encoders.transformer(), lib.methods.concat)
