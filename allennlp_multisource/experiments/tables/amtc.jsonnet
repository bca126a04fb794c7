// The ConNet paper's Table 1 on AMTC, with frozen BERT where the paper has GloVe.
local common = import 'common.libsonnet';
local row = common.row;
{
  columns: common.precision_recall_f1,
  outside_bias: true,
  reference: 'ConNet',
  rows: [
    row('CONCAT', 'crowd/concat', '69.23'),
    row('MVT-SLM', 'crowd/mvt_slm', '71.94'),
    row('MVS-SLM', 'crowd/mvs_slm', '71.57'),
    row('DS-SLM', 'crowd/ds_slm', '66.27'),
    row('HMM-SLM', 'crowd/hmm_slm', '70.87'),
    row('MTL-MVT', 'crowd/mtl_mvt', '70.87'),
    row('MTL-BEA', 'crowd/mtl_bea', '69.39'),
    row('CRF-MA', 'crowd/crf_ma', '62.60'),
    row('Crowd-Add', 'crowd/crowd_add', '72.09'),
    row('Crowd-Cat', 'crowd/crowd_cat', '72.19'),
    row('CL-MW', 'crowd/cl_mw'),
    row('ConNet', 'connet_amtc_bert', '75.57') + common.three_seeds,
    row('Neural-Hidden-CRF', 'crowd/neural_hidden_crf'),
    row('best_amtc', 'best_amtc') + common.three_seeds,
    row('tuned_amtc', 'tuned_amtc') + common.three_seeds,
    row('Gold', 'crowd/gold', '89.51'),
  ],
}
