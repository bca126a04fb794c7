// Model-II with maximum mean discrepancy, on a draw of each domain's tokens.
(import 'multi_task.jsonnet') {
  model+: { adaptive_loss: { type: 'mmd', alpha: 0.5, max_tokens: 96 } },
}
