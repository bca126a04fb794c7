// A medical word segmenter without a transformer. Training needs jieba's dictionary; the archive does not.
(import 'lib/segmentation.libsonnet').fast(
  train='corpus:forum/forum_train_0.1.txt',
  dev='corpus:forum/forum_dev.txt',
  test='corpus:forum/forum_test.txt',
  target='forum',
  separate_lists={ pku: 'corpus:pku/pku_training_words.utf8', msr: 'corpus:msr/msr_training_words.utf8' },
)
