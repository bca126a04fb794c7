// One class a document, learned from three annotators' consensus. The data is a generated sample.
// Any encoder fits under the head: lib.encoders.small() is far more accurate on real text.
local lib = import '../lib/multisource.libsonnet';
local corpus = { train: 'corpus:generated/reviews.jsonl', test: 'corpus:generated/reviews_gold.jsonl' };

lib.headed(corpus, lib.encoders.linear, 'class')
