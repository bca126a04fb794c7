// How text is read. Each choice gives the reader's indexers, the model, and the settings that train it.
local adam(lr) = {
  optimizer: { type: 'fused_adam', lr: lr },
  grad_norm: 5,
  moving_average: { type: 'strided', decay: 0.995 },
};

{
  // Vectors learned from the training data alone, at the ConNet paper's sizes.
  scratch: {
    reader: { token_indexers: { tokens: { type: 'words' }, token_characters: { type: 'word_characters' } } },
    vocabulary: { min_count: { tokens: 2 } },
    model: {
      type: 'connet',
      text_field_embedder: {
        token_embedders: {
          tokens: { type: 'word_embedding', embedding_dim: 100, word_dropout: 0.1 },
          token_characters: { type: 'character_cnn', embedding_dim: 30, num_filters: 50, width: 3 },
        },
      },
      encoder: { type: 'bilstm', hidden_size: 150 },
      dropout: 0.5,
    },
    batch_size: 32,
    training: adam(0.004) + { num_epochs: 25, patience: 5 },
  },

  // The same across domains, where labels are clean and larger steps are safe.
  scratch_domains: self.scratch + {
    batch_size: 64,
    training+: { optimizer+: { lr: 0.008 }, moving_average+: { decay: 0.98 }, num_epochs: 20, patience: 3 },
  },

  // A frozen transformer under a small BiLSTM. Each sentence goes through the transformer once.
  transformer(name='google-bert/bert-base-cased', layers=[7, 8, 9, 10, 11], recase=true): {
    reader: { token_indexers: { tokens: { type: 'frozen_transformer', model_name: name, recase: recase } } },
    vocabulary: {},
    model: {
      type: 'connet',
      text_field_embedder: {
        token_embedders: { tokens: { type: 'frozen_transformer', model_name: name, layers: layers } },
      },
      encoder: { type: 'bilstm', projection_size: 128, hidden_size: 100 },
      dropout: 0.3,
    },
    batch_size: 32,
    training: adam(0.002) + { num_epochs: 10, patience: 3 },
  },

  // The paper's classifier: raw counts of the most frequent features, and one hidden layer.
  counts: {
    reader: {},
    vocabulary: { max_vocab_size: { features: 5000 } },
    model: { type: 'connet_classifier', hidden_dim: 100, dropout: 0.5, input_dropout: 0.5 },
    batch_size: 64,
    training: adam(0.001) + { num_epochs: 15, patience: 3 },
  },

  tfidf: self.counts + {
    vocabulary: { max_vocab_size: { features: 30000 } },
    model+: { weighting: 'tfidf', hidden_dim: 32 },
    training+: { optimizer+: { lr: 0.003 } },
  },
}
