// A medical word segmenter without a transformer. Training needs jieba's dictionary; the archive does not.
local lib = import 'lib/segmentation.libsonnet';

lib.fast(
  train='corpus:forum/forum_train_0.1.txt',
  dev='corpus:forum/forum_dev.txt',
  test='corpus:forum/forum_test.txt',
  target='forum',
  sources={ pku: 'corpus:pku/pku_dev.txt', msr: 'corpus:msr/msr_dev.txt' },
) + lib.falling_back
