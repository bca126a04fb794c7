// The most accurate classifier across domains: tf-idf and self-training (transductive).
// Choose the target with -o '{"dataset_reader.held_out_domain": "dvd"}'.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.mds, lib.encoders.tfidf, lib.methods.self_training(balance=true))
