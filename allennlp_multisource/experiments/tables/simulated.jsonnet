// The ConNet paper's Figure 3: crowds simulated from AMTC's gold training labels, with frozen BERT.
// To keep 27 runs short, the taggers learn from a quarter of the sentences and select on a quarter of dev.
local common = import 'common.libsonnet';
local methods = [['MVT-SLM', 'crowd/mvt_slm'], ['Crowd-Cat', 'crowd/crowd_cat'], ['ConNet', 'crowd_ablations/awv']];
local crowds = [[folds, 5] for folds in [5, 10, 15, 30, 50]] + [[50, count] for count in [10, 15, 30, 50]];
local row(method, folds, count) = common.row('%s, r = 1/%d, %d annotators' % [method[0], folds, count], method[1]) + {
  crowd: {
    gold: 'corpus:amt/ground_truth.txt',
    exclude: ['corpus:conll2003/eng.testa', 'corpus:conll2003/eng.testb'],
    folds: folds,
    annotators: count,
    fraction: 0.25,
  },
  points: std.prune([
    if count == 5 then { panel: 'reliability of 5 annotators', series: method[0], x: '1/%d' % folds },
    if folds == 50 then { panel: 'annotators of reliability 1/50', series: method[0], x: count },
  ]),
};
{
  columns: common.precision_recall_f1,
  reference: '',
  overrides: {
    validation_data_path: { path: 'corpus:conll2003/eng.testa', fraction: 0.25 },
    'data_loader.batch_size': 16,
    'trainer.num_epochs': 4,
    'trainer.phases.0.optimizer.lr': 0.003,
  },
  rows: [row(method, crowd[0], crowd[1]) for crowd in crowds for method in methods],
}
