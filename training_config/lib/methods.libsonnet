// Ways to learn from several sources, for crowds and for domains. A method is a source model and a list
// of phases, in which `training` is the encoder's recipe.
local learn(source_model) = { source_model: source_model, phases(training): [training { name: 'training' }] };
local andThen(first, more) = first { phases(training): first.phases(training) + more(training) };
// A fine-tuned transformer goes on at half its rate, so that it forgets less.
local gentler(phase) = if !('parameter_groups' in phase.optimizer) then phase else phase {
  optimizer+: { parameter_groups: [[group[0], group[1] { lr: super.lr / 2 }] for group in super.parameter_groups] },
};
local vote(method) = { type: 'vote', vote: { method: method } };
local afterMajorityVote(source_model) = {
  source_model: source_model,
  phases(training): [
    training { name: 'majority vote', supervision: { type: 'aggregated', method: 'mvt' }, num_epochs: 2 },
    training { name: 'training' },
  ],
};

{
  // Add to a phase, so that it keeps its last epoch unless enough labels are held out to choose a better one.
  // Where the rate falls to 0 within a few epochs, the last is nearly always the best, and that takes more.
  last_unless_sure:: {
    spans_to_select: if 'learning_rate_scheduler' in self && self.num_epochs <= 3 then 4000 else 400,
  },

  // One tagger for all the data. A source's O says nothing of the types that it never marks.
  pooled: {
    both_readers: { notice_scopes: true },
    source_model: { type: 'pooled' },
    phases(training): [training { name: 'training' } + $.last_unless_sure],
  },

  // The recommended method for annotators and rules: one tagger for the consensus of `aggregate`.
  auto: $.consensus('auto'),

  consensus(aggregator): $.pooled {
    phases(training): $.pooled.phases(training { supervision: { type: 'consensus', method: aggregator } }),
  },

  // The same for the first third of the epochs. The model then helps to infer the labels that it goes on with.
  inferred: $.auto {
    phases(training):
      local first = $.auto.phases(training)[0], epochs = std.ceil(training.num_epochs / 3);
      [
        first { num_epochs: epochs },
        first { name: 'inferred', supervision: { type: 'inferred' }, num_epochs: training.num_epochs - epochs },
      ],
  },

  // End with a few small steps on the trusted sources alone, where there are some.
  with_experts(method): andThen(method, function(training) [training {
    name: 'experts',
    supervision: { type: 'trusted' },
    optimizer+: { lr: super.lr / 4 },
    num_epochs: 4,
  }]),

  // Learn from every domain, or from `sources`, then from this one alone for at least `epochs`, and predict
  // only its types.
  for_domain(name, method=$.pooled, sources=null, epochs=0): method {
    model: { domain: name },
    phases(training):
      local first = method.phases(training);
      local last = first[0] { type: 'for_domain', name: 'for ' + name, domains: [name] };
      local longer = { num_epochs: std.max(super.num_epochs, epochs), patience: std.max(super.patience, epochs) };
      if sources == null then first + [last]
      else [phase { domains: sources } for phase in first] + [gentler(last) + longer],
  },

  // Before `method`, compare the source domains, and leave out those whose guidelines clash with the target's.
  screened(method, target=null): method { trainer: { screening: { target: target } } },

  // After `method`, one more short phase that also learns from the model's own tags for the raw text.
  self_taught(method): andThen(method, function(training)
    local phases = method.phases(training), last = phases[std.length(phases) - 1];
    [last {
      name: 'self-training',
      supervision: { type: 'self_training', share: 1 },
      optimizer: gentler(training).optimizer,
      num_epochs: std.ceil(training.num_epochs / 8),
    }]),

  // AMTTL: a head for each domain, whose states `loss` draws towards those of the target's labels and raw text.
  // Without a labelled `target`, the sources' mean head predicts.
  amttl(target=null, loss={ type: 'cmd', alpha: 0.1, moments: 3 }): {
    source_model: { type: 'amttl', target: target, adaptive_loss: loss },
    loader: { type: 'domain_batches', target_domain: target, target_share: 0.2 },
    phases(training): [training { name: 'training', supervision: { type: 'with_text' } } + $.last_unless_sure],
  },

  // ConNet's first phase. `matrix` holds options of the source model.
  decoupled(matrix={}): {
    source_model: { type: 'matrix' } + matrix,
    phases(training): [training { name: 'decoupling' }],
  },

  connet(matrix={}, supervision={ type: 'head_vote' }): andThen($.decoupled(matrix), function(training) [{
    name: 'aggregation',
    supervision: supervision,
    trainable: ['sources.attention'],
    optimizer: { type: 'fused_adam', lr: 0.002 },
    num_epochs: 3,
  }]),

  // ConNet as published. The first phase's epoch is chosen on the model without matrices. The second phase
  // trains the attention alone, on the vote of all heads, each weighted by its training F1.
  connet_paper: {
    source_model: { type: 'matrix' },
    phases(training): [
      training { type: 'decoupling', name: 'decoupling' },
      training { name: 'aggregation', supervision: { type: 'head_vote' }, trainable: ['sources.attention'], num_epochs: 5 },
    ],
  },

  // The paper weighs a head by its training F1. A power of it gives the best annotators more say.
  connet_sharpened: $.connet(supervision={ type: 'head_vote', vote: { weight_power: 8 } }),

  // As in some runs of the paper's code: the second phase trains the encoder too.
  connet_finetuned(matrix={}): andThen($.decoupled(matrix), function(training) [training {
    name: 'aggregation',
    supervision: { type: 'head_vote' },
    trainable: ['^(?!sources\\.matrices)'],
    optimizer+: { lr: 0.001 },
    num_epochs: 3,
  }]),

  // The decoupled heads vote at test time: MTL-MVT, MTL-BEA, or the weighted vote.
  heads_vote(method, matrix={}): andThen($.decoupled(matrix), function(training) [vote(method)]),

  // The same across domains, where the authors give each domain a CRF of its own in place of a matrix.
  crfs_vote(method): andThen(learn({ type: 'heads' }), function(training) [vote(method)]),

  // A new tagger without source matrices, trained on the heads' vote.
  tagger_on_vote(method): andThen($.decoupled(), function(training) [training {
    name: 'tagger',
    supervision: { type: 'head_vote', vote: { method: method } },
    reinitialize: [''],
    trainable: ['^(?!sources\\.(matrices|attention))'],
  }]),

  concat: learn({ type: 'pooled' }),
  aggregated(method): $.concat { reader: { type: 'aggregated', method: method } },
  crowd_add(predict_with='zero'): learn({ type: 'crowd_add', predict_with: predict_with }),
  crowd_cat(predict_with='zero'): learn({ type: 'crowd_cat', predict_with: predict_with }),
  crf_ma: afterMajorityVote({ type: 'crf_ma' }),
  crowd_layer: afterMajorityVote({ type: 'crowd_layer' }),
  neural_hidden_crf: afterMajorityVote({ type: 'latent_truth' }),

  // The latent-truth model. The annotators' confusions come from BSC-seq and stay fixed:
  // if they are trained, the tagger takes over mistakes that many annotators share.
  crowd: {
    source_model: {
      type: 'latent_truth',
      normalisation: 'local',
      previous_label: true,
      start_from: 'bsc',
      evidence_weight: 0.5,
    },
    phases(training): [
      training { name: 'warm start', supervision: { type: 'aggregated', method: 'bsc' }, num_epochs: 1 },
      training { name: 'latent truth', trainable: ['^(?!sources\\.(confusions|habits))'] },
    ],
  },

  tri_training: andThen(learn({ type: 'tri_heads' }), function(training) [
    training {
      name: 'round %d' % round,
      supervision: { type: 'tri_training', pool: 1000 * round },
      num_epochs: 1,
    }
    for round in std.range(1, 4)
  ] + [vote('mvt')]),

  // Pool the sources, then learn from a growing share of the model's own labels for the target's text.
  self_training(balance=false): andThen($.concat, function(training) [
    training {
      name: 'self-training %d' % round,
      supervision: { type: 'self_training', share: 0.2 * round, balance: balance },
      reinitialize: [''],
    }
    for round in std.range(1, 4)
  ]),

  with_outside_bias(method, by_type=false):
    andThen(method, function(training) [{ type: 'outside_bias', by_type: by_type }]),
}
