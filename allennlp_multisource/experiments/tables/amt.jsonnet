// Table 1 on AMT. There is no gold dev set: every run selects on held-out crowd labels.
local common = import 'common.libsonnet';
{
  columns: common.precision_recall_f1,
  reference: 'ConNet',
  rows: [
    common.row('MVT-SLM', 'crowd_amt/mvt_slm', '69.64'),
    common.row('ConNet', 'crowd_amt/connet_bert', '79.99'),
    common.row('best_amtc', 'crowd_amt/best'),
    common.row('ConNet, no pretrained vectors', 'connet_amt'),
  ],
}
