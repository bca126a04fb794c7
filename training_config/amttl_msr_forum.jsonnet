// AMTTL's Model-II from MSR to the medical forum.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/segmentation.libsonnet';

lib.paper({ msr: 'corpus:msr/msr_dev.txt' }) + lib.model_2_with_cmd
