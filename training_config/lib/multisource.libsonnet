// A config is a corpus, an encoder, and a method or a head.
// `corpus` has `train`, and may have `dev`, `test` and the options of its `reader`.
local field(object, name, otherwise) = if name in object then object[name] else otherwise;

local common(corpus, encoder) = {
  train_data_path: corpus.train,
  [if 'dev' in corpus then 'validation_data_path']: corpus.dev,
  [if 'test' in corpus then 'test_data_path']: corpus.test,
  datasets_for_vocab_creation: ['train'],
  vocabulary: encoder.vocabulary,
  data_loader: { type: 'length_batches', batch_size: encoder.batch_size },
  validation_data_loader: { type: 'length_batches', batch_size: 128 },
  trainer: { type: 'phased', drop_seen_dev: field(corpus, 'drop_seen_dev', false) },
};

{
  corpora: import 'corpora.libsonnet',
  encoders: import 'encoders.libsonnet',
  methods: import 'methods.libsonnet',

  // A tagger, or one of the papers' classifiers.
  config(corpus, encoder, method):
    local reader = { type: 'multisource' } + field(method, 'both_readers', {}) + field(corpus, 'reader', {})
                   + encoder.reader;
    common(corpus, encoder) + {
      dataset_reader: reader + field(method, 'reader', {}),
      [if 'reader' in method then 'validation_dataset_reader']: reader,
      model: encoder.model + field(method, 'model', {}) + { source_model: method.source_model },
      data_loader+: field(method, 'loader', {}),
      trainer+: field(method, 'trainer', {}) + { phases: method.phases(encoder.training) },
    },

  // `head` is 'spans', which may overlap, one 'class' a document, or several 'classes'.
  // Where the corpus has several sources, their consensus is learned. `for_domain` fits it to one domain.
  headed(corpus, encoder, head, for_domain=null):
    local training = encoder.training { name: 'training' } + $.methods.last_unless_sure;
    local own = { [if for_domain != null then 'domains']: [for_domain] };
    local fitting = [training + own { name: 'for ' + for_domain }, own { type: 'domain_labels' }];
    // A transformer's tokenizer gets a document in Thai, Japanese or Chinese as it was written.
    local indexer = field(field(encoder.reader, 'token_indexers', {}), 'tokens', { type: null });
    local running = head != 'spans' && indexer.type == 'frozen_transformer';
    common(corpus, encoder) + {
      dataset_reader: field(corpus, 'reader', {}) + encoder.reader + {
        type: 'consensus',
        [if running then 'token_indexers']+: { tokens+: { running_text: true } },
      },
      model: encoder.model + { type: 'headed', head: head },
      trainer+: {
        phases:
          if !('training' in encoder) then [{ type: 'linear' }]
          else [training] + (if for_domain == null then [] else fitting) + [own { type: 'calibrate' }],
      },
    },
}
