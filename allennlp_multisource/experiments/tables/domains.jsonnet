// Entities from other domains. Each of four targets has a group of sources that label as it does, and a group
// whose guidelines clash. docs/results/domains.md says where the data is from.
local file(domain, name) = 'corpus:domains/%s/%s' % [domain, name];
local clashing = ['news', 'handles', 'defence'];
local similar = {
  tweets: ['news', 'wikipedia', 'filings'],
  web: self.tweets,
  wikipedia: ['news', 'web', 'tweets'],
  filings: self.wikipedia,
};
local cases = [
  { name: '%s-%s' % [target, group], target: target, sources: if group == 'similar' then similar[target] else clashing }
  for group in ['similar', 'clashing']
  for target in std.objectFields(similar)
];

local row(name, method, with_labels) = {
  name: '%s: %s' % [if with_labels then 'Labels' else 'Text', name],
  config: 'domains/entities',
  arguments: { method: method, [if method == 'alone' then 'epochs']: 20 },
  by_domain: {
    [case.name]: {
      [if method != 'alone' then 'sources']: { [source]: file(source, 'train.conll') for source in case.sources },
      [if with_labels then 'labels']: file(case.target, 'train.conll'),
      text: file(case.target, 'raw.txt'),
      test: file(case.target, 'test.conll'),
    }
    for case in cases
  },
};

// Without a transformer, `init` cannot compare the sources, and uses raw text for self-training.
local without_transformer = [
  row('%s, %s' % [method[0], encoder[0]], method[1], false) + { arguments+: { encoder: encoder[1] }, seeds: [1, 2, 3] }
  for encoder in [['fast', 'scratch'], ['vectors', 'vectors']]
  for method in [['pooled', 'pooled'], ['init', 'self_training']]
];

local methods = [['pooled', 'pooled'], ['init', 'init'], ['ConNet', 'connet'], ['AMTTL', 'amttl']];
{
  domains: [case.name for case in cases],
  seeds: [1],
  reference: '',
  rows: [row(method[0], method[1], with_labels) for with_labels in [false, true] for method in methods]
        + [row('alone', 'alone', true)] + without_transformer,
}
