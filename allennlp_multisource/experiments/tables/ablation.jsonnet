// The ConNet paper's appendix A.2 and Figure 6(a), on AMTC with frozen BERT.
local common = import 'common.libsonnet';
local row(panel, name, config, published='') =
  common.row(name, config, published) + { points: [{ panel: panel, series: '', x: name }] };
{
  columns: common.precision_recall_f1,
  outside_bias: true,
  reference: 'AWV',
  rows: [
    row('Decoupling', 'CRF', 'crowd/concat'),
    row('Decoupling', 'DP(1), emissions', 'crowd_ablations/emissions_only'),
    row('Decoupling', 'DP(2), transitions', 'crowd_ablations/transitions_only'),
    row('Decoupling', 'DP(1+2)', 'crowd_ablations/bare'),
    row('Aggregation', 'OMV', 'crowd_ablations/omv'),
    row('Aggregation', 'PMV', 'crowd_ablations/pmv'),
    row('Aggregation', 'AMV', 'crowd_ablations/amv'),
    row('Aggregation', 'AWV', 'crowd_ablations/awv', '79.99 (AMT)'),
    row('Aggregation', 'AWV, sharpened', 'connet_amtc_bert'),
    row('Aggregation', 'AWV at test time', 'crowd_ablations/test_time_vote', '77.35 (AMT)'),
    row('Aggregation', 'Plain tagger on AWV', 'crowd_ablations/tagger_on_vote', '78.93 (AMT)'),
  ],
}
