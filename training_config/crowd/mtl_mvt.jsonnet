// MTL-MVT: the annotators' heads take a majority vote at test time.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.heads_vote('mvt'))
