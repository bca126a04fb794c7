// Model-II with KL divergence.
(import 'multi_task.jsonnet') {
  model+: { adaptive_loss: { type: 'kl', alpha: 0.5 } },
}
