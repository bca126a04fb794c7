// Logistic regression on the pooled sources' tf-idf: a linear layer over one as wide as the classes.
local lib = import '../../lib/multisource.libsonnet';
local linear = lib.encoders.counts {
  model+: { weighting: 'tfidf', hidden_dim: 2, dropout: 0, input_dropout: 0 },
  training+: { optimizer+: { lr: 0.01 } },
};

lib.config(lib.corpora.mds, linear, lib.methods.concat)
