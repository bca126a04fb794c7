// How a tagger reads text. Each choice gives the reader's indexers and the model's embedder and encoder.
{
  // Vectors learned from the training data alone, at the ConNet paper's sizes.
  scratch: {
    token_indexers: {
      tokens: { type: 'words' },
      token_characters: { type: 'word_characters' },
    },
    vocabulary: { min_count: { tokens: 2 } },
    model: {
      text_field_embedder: {
        token_embedders: {
          tokens: { type: 'word_embedding', embedding_dim: 100, word_dropout: 0.1 },
          token_characters: { type: 'character_cnn', embedding_dim: 30, num_filters: 50, width: 3 },
        },
      },
      encoder: { type: 'bilstm', hidden_size: 150 },
      dropout: 0.5,
    },
  },
}
