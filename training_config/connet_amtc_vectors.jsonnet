// ConNet on the crowd-labelled CoNLL-2003 data, over static word vectors.
// They come from: python -m spacy download en_core_web_lg
// docs/results/departures.md lists where it departs from the paper.
local lib = import 'lib/multisource.libsonnet';

lib.config(lib.corpora.amtc, lib.encoders.vectors('en_core_web_lg'), {
  source_model: { type: 'matrix' },
  phases(training): [
    training { name: 'decoupling' },
    training {
      name: 'aggregation',
      supervision: { type: 'head_vote', vote: { weight_power: 24 } },
      trainable: ['^(?!sources\\.matrices)'],  // as in connet_amtc, the encoder learns from the vote too
      optimizer+: { lr: 0.001 },
      num_epochs: 3,
    },
  ],
})
