// The ConNet paper's Table 4, parts of speech. Its figures are with GloVe; these rows have no pretrained vectors.
local common = import 'common.libsonnet';
{
  domains: ['academic', 'bio', 'fiction', 'interview', 'news', 'voyage', 'whow'],
  rows: common.across_domains('gum', ['92.11', '90.73', '91.71', '91.36', '91.94', '91.93', '92.33', '92.88'])
        + [common.row('ConNet, free matrices', 'domains/gum/connet_free_matrices') + common.three_seeds]
        + [common.row('ConNet, frozen BERT', 'connet_gum_bert')],
}
