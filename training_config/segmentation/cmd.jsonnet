// Model-II with central moment discrepancy.
(import 'multi_task.jsonnet') {
  model+: { adaptive_loss: { type: 'cmd', alpha: 0.5 } },
}
