// Peng and Dredze (2016): all is shared but a square matrix for each domain.
(import 'multi_task.jsonnet') {
  model+: { architecture: 'linear_projection', shared_embeddings: true, shared_output: true },
}
