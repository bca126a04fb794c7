// AMV: the attention learns from the unweighted vote of all heads.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.transformer() + lib.encoders.patient, lib.methods.connet(supervision={ type: 'head_vote', vote: { method: 'mvt' } }))
