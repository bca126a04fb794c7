// ConNet with no pretrained vectors, and the paper's optimiser: SGD with momentum and a falling rate, in both phases.
// docs/results/departures.md lists where it departs from the paper.
local lib = import '../lib/multisource.libsonnet';
local sgd = {
  optimizer: { type: 'sgd', lr: 0.015, momentum: 0.9 },
  learning_rate_scheduler: { type: 'inverse_time', decay: 0.05 },
  grad_norm: 5,
};

lib.config(lib.corpora.amtc, lib.encoders.scratch, lib.methods.connet()) + {
  trainer+: {
    phases: [
      sgd { name: 'decoupling', num_epochs: 200, patience: 15 },
      sgd { name: 'aggregation', supervision: { type: 'head_vote' }, trainable: ['sources.attention'], num_epochs: 5 },
    ],
  },
}
