// Spans that nest or overlap, learned from three annotators' consensus. The data is a generated sample.
// Any encoder fits under the head: lib.encoders.small() is far more accurate on real text.
local lib = import '../lib/multisource.libsonnet';
local corpus = { train: 'corpus:generated/nested.jsonl', test: 'corpus:generated/nested_gold.jsonl' };

lib.headed(corpus, lib.encoders.scratch { batch_size: 8 }, 'spans')
