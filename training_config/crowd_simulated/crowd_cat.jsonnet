// Crowd-Cat for Figure 3, where `experiment simulated` puts a simulated crowd in place of AMTC's.
local lib = import '../lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.scratch_quick, lib.methods.crowd_cat())
