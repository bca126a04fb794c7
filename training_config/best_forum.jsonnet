// The most accurate medical word segmenter: frozen bert-base-chinese and word lists.
(import 'lib/segmentation.libsonnet').accurate(
  train='corpus:forum/forum_train_0.1.txt',
  dev='corpus:forum/forum_dev.txt',
  test='corpus:forum/forum_test.txt',
  target='forum',
  separate_lists={ pku: 'corpus:pku/pku_training_words.utf8', msr: 'corpus:msr/msr_training_words.utf8' },
)
