// The ConNet paper's Table 1 on AMTC with the authors' encoder, and a ladder from their recipe to ours.
local common = import 'common.libsonnet';
local baseline(name, method, published) =
  common.row(name, 'crowd/with_glove', published) + { arguments: { method: method } };

// Each step keeps those before it. They change the second phase alone, so the first is trained once.
local sharpened = { 'trainer.phases.1.supervision': { type: 'head_vote', vote: { weight_power: 8 } } };
local sharper = { 'trainer.phases.1.supervision': { type: 'head_vote', vote: { weight_power: 24 } } };
local encoder_learns = sharper { 'trainer.phases.1.trainable': ['^(?!sources\\.matrices)'] };
local step(name, overrides) = common.row(name, 'connet_amtc_paper') + { overrides: overrides };
{
  columns: common.precision_recall_f1,
  reference: 'ConNet',
  rows: [
    common.row('ConNet', 'connet_amtc_paper', '75.57') + common.three_seeds,
    step('Weights to the power 8', sharpened),
    step('Weights to the power 24', sharper),
    step('The encoder learns too', encoder_learns),
    baseline('CONCAT', 'concat', '69.23'),
    baseline('MVT-SLM', 'mvt', '71.94'),
    baseline('Gold', 'concat', '89.51') + { arguments+: { gold: true } },
  ],
}
