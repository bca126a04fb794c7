// A fast segmenter of the forum alone, with SIGHAN's word lists. It is a little better there than fast_forum.
(import 'lib/segmentation.libsonnet').fast(
  train='corpus:forum/forum_train_0.1.txt',
  dev='corpus:forum/forum_dev.txt',
  test='corpus:forum/forum_test.txt',
  target='forum',
  separate_lists={ pku: 'corpus:pku/pku_training_words.utf8', msr: 'corpus:msr/msr_training_words.utf8' },
)
