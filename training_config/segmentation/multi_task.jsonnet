// Model-II without the adaptive loss. The other rows of the AMTTL paper's Tables 7 and 8 override:
//   the source   "train_data_path.1.path": "corpus:msr/msr_dev.txt"
//   the model    "model.architecture": "model_1" or "model_3"
//   embeddings   "model.shared_embeddings": true
(import '../lib/segmentation.libsonnet').paper({ source: 'corpus:pku/pku_dev.txt' })
