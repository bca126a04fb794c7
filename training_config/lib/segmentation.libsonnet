// Word segmenters. `fast` and `accurate` give a whole config from your own files:
//
//   (import 'lib/segmentation.libsonnet').fast(train='train.txt', dev='dev.txt')
//
// `train`, `dev` and `test` are the target domain's data; `sources` maps other domains' names to theirs.
// Each is a path, or an object with `path` and reading options.

local data(path, domain) = (if std.isObject(path) then path else { path: path }) + { domain: domain };

local base(train, dev, test, sources, target) = {
  dataset_reader: { type: 'bies_cws', target_domain: target },
  train_data_path: [data(train, target)] + [data(sources[name], name) for name in std.objectFields(sources)],
  [if dev != null then 'validation_data_path']: dev,
  [if test != null then 'test_data_path']: test,
  datasets_for_vocab_creation: ['train'],
  model: { type: 'amttl' },
  data_loader: { type: 'domain_batches', batch_size: 30, target_share: 0.2 },
  validation_data_loader: { type: 'length_batches', batch_size: 128 },
  trainer: { type: 'phased' },
};

local phase(name, lr, epochs, patience, decay=0.99) = {
  name: name,
  optimizer: { type: 'fused_adam', lr: lr },
  moving_average: { type: 'strided', decay: decay },
  grad_norm: 5,
  num_epochs: epochs,
  patience: patience,
};

// Characters, bigrams and word lists, with everything but the output layer shared among the domains.
// `word_lists` join jieba's dictionary. Each of `separate_lists`, by name, gives features of its own.
local lexical(word_lists, separate_lists, forced_words, jieba) = {
  local names = std.objectFields(separate_lists),
  dataset_reader+: {
    token_indexers: {
      tokens: { type: 'character_ngrams' },
      bigrams: { type: 'character_ngrams', size: 2, namespace: 'bigrams' },
      words: { type: 'code_points' },
    } + { [name + '_words']: { type: 'code_points' } for name in names },
  },
  model+: {
    text_field_embedder: {
      token_embedders: {
        tokens: { type: 'word_embedding', embedding_dim: 24, word_dropout: 0.3 },
        bigrams: { type: 'word_embedding', embedding_dim: 16, word_dropout: 0.5, vocab_namespace: 'bigrams' },
        words: { type: 'word_lists', embedding_dim: 24, jieba: jieba, paths: word_lists },
      } + { [name + '_words']: { type: 'word_lists', embedding_dim: 16, paths: [separate_lists[name]] } for name in names },
    },
    shared_embeddings: true,
    dropout: 0.5,
    rules: { forced_words: forced_words, keep_runs: true },
  },
};

// The paper's task and sizes: 10% of the forum's training set, characters alone, 50 units.
local paper(sources) = base(
  'corpus:forum/forum_train_0.1.txt', 'corpus:forum/forum_dev.txt', 'corpus:forum/forum_test.txt', sources, 'forum'
) {
  model+: {
    text_field_embedder: { token_embedders: { tokens: { type: 'word_embedding', embedding_dim: 50, word_dropout: 0.1 } } },
    encoder: { type: 'bilstm', hidden_size: 50 },
    architecture: 'model_2',
    shared_embeddings: false,
    shared_output: false,
    adaptive_loss: null,
    transition_tie: 0,
    dropout: 0.5,
  },
  trainer+: { phases: [phase('training', 0.01, 8, 3)] },
};

{
  phase:: phase,
  paper:: paper,

  // No transformer: it trains in under a minute and outruns jieba.
  fast(train, dev=null, test=null, sources={}, target='target', word_lists=[], separate_lists={}, forced_words=[], jieba=true)::
    base(train, dev, test, sources, target) + lexical(word_lists, separate_lists, forced_words, jieba) + {
      model+: { encoder: { type: 'window_convolution', hidden_size: 48 } },
      trainer+: { phases: [phase('training', 0.005, 6, 2)] },
    },

  // The same features beside a frozen transformer, under a BiLSTM.
  accurate(
    train, dev=null, test=null, sources={}, target='target', word_lists=[], separate_lists={}, forced_words=[], jieba=true,
    transformer='bert-base-chinese', layers=[4, 5, 6, 7, 8, 9],
  )::
    base(train, dev, test, sources, target) + lexical(word_lists, separate_lists, forced_words, jieba) + {
      dataset_reader+: { token_indexers+: { transformer: { type: 'frozen_transformer', model_name: transformer } } },
      model+: {
        text_field_embedder+: {
          token_embedders+: { transformer: { type: 'frozen_transformer', model_name: transformer, layers: layers } },
        },
        encoder: { type: 'bilstm', hidden_size: 64 },
      },
      data_loader+: { batch_size: 16 },
      trainer+: { phases: [phase('training', 0.003, 25, 6)] },
    },
}
