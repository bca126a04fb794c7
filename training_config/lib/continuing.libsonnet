// Makes a config go on from a trained model, whose own `token_indexers` and `model` take the place of the
// config's. The vocabulary grows, the weights are carried over, and a phase has a quarter of its
// epochs, but no fewer than 4, unless `shorten` is false.
local shorter(phase) = phase {
  [if 'num_epochs' in phase then 'num_epochs']: std.max(std.ceil(phase.num_epochs / 4), std.min(phase.num_epochs, 4)),
  [if 'patience' in phase then 'patience']: std.min(phase.patience, 2),
};

function(config, archive, token_indexers, model, shorten=true)
  local reader = { token_indexers: token_indexers };
  local chosen = { [name]: config.model[name] for name in ['source_model', 'domain', 'head'] if name in config.model };
  config {
    dataset_reader+: reader,
    [if 'validation_dataset_reader' in config then 'validation_dataset_reader']+: reader,
    vocabulary: { type: 'continued', archive: archive, [if 'vocabulary' in config then 'new']: config.vocabulary },
    // The model `headed` has its source model inside its head.
    model: model + (if 'head' in model && 'source_model' in chosen then { head: { type: 'chain' } + chosen } else chosen),
    trainer+: { phases: [{ type: 'carry_over', archive: archive }] + [
      (if shorten then shorter(phase) else phase) { reinitialize:: [] }
      for phase in super.phases
    ] },
  }
