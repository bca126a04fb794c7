// AWV: the attention learns from all heads' vote, weighted by training F1 as in the paper.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet())
