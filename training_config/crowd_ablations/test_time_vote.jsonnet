// No attention: the heads' weighted vote is taken at test time.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.heads_vote('weighted'))
