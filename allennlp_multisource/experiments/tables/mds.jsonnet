// The ConNet paper's Table 4, sentiment. Transductive: the text that is scored is also read, unlabelled, in training.
local common = import 'common.libsonnet';
{
  domains: ['books', 'dvd', 'electronics', 'kitchen'],
  rows: common.across_domains('mds', ['79.41', '77.54', '78.01', '79.30', '79.54', '80.58', '81.55', '83.22']) + [
    common.row('Logistic regression', 'domains/mds/logistic_regression'),
    common.row('best_mds', 'best_mds'),
  ],
}
