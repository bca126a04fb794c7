// The shipped segmenters, trained on 10% of the forum's training set.
local common = import 'common.libsonnet';
{
  columns: common.segmentation_scores,
  rows: [
    common.row('amttl_pku_forum', 'amttl_pku_forum', '78.82') + common.three_seeds,
    common.row('amttl_pku_forum_shared', 'amttl_pku_forum_shared') + common.three_seeds,
    common.row('fast_forum', 'fast_forum') + common.three_seeds,
    common.row('fast_forum_alone', 'fast_forum_alone') + common.three_seeds,
    common.row('fast_forum_text', 'fast_forum_text') + common.three_seeds,
    common.row('best_forum', 'best_forum') + common.three_seeds,
    common.row('best_forum_text', 'best_forum_text') + common.three_seeds,
  ],
}
