// Peng and Dredze (2016): all is shared, and each domain uses a fixed part of the states.
(import 'multi_task.jsonnet') {
  model+: { architecture: 'domain_mask', shared_embeddings: true, shared_output: true },
}
