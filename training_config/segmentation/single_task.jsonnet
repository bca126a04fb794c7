// A BiLSTM-CRF on the target alone.
local segmentation = import '../lib/segmentation.libsonnet';

segmentation.paper({}) {
  trainer+: { phases: [segmentation.phase('training', lr=0.01, epochs=40, patience=10)] },
}
