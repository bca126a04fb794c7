// The ConNet paper's baselines with its own encoder. `experiment amtc_paper` runs them.
local lib = import '../lib/multisource.libsonnet';
local methods = { concat: lib.methods.concat, mvt: lib.methods.aggregated('mvt') };

function(method='concat', gold=false)
  lib.config(if gold then lib.corpora.amtc.gold else lib.corpora.amtc, lib.encoders.paper, methods[method])
