// AMTTL's Model-II from PKU to the medical forum.
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/segmentation.libsonnet';

lib.paper({ pku: 'corpus:pku/pku_dev.txt' }) + lib.model_2_with_cmd
