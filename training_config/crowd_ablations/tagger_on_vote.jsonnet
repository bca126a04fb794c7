// No source matrices: a new tagger learns from the heads' weighted vote.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.tagger_on_vote('weighted'))
