// INIT: train on the source, selecting on a held-out tenth of it, then fine-tune every weight on the target.
local segmentation = import '../lib/segmentation.libsonnet';

(import 'multi_task.jsonnet') {
  model+: { shared_embeddings: true, shared_output: true },
  trainer+: {
    phases: [
      segmentation.phase('source', lr=0.01, epochs=4, patience=2) { domains: ['source'] },
      segmentation.phase('target', lr=0.005, epochs=25, patience=6) { domains: ['forum'] },
    ],
  },
}
