// One case of `experiment domains`: entities, from labelled `sources` to a target that gives raw `text` and
// perhaps the first 100 sentences of `labels`. The method `init` is what that command writes, but for
// `epochs`, of which it gives seven or eight to this much text.
local lib = import '../lib/multisource.libsonnet';

function(
  method='init',
  sources={ a: 'corpus:btc/a.conll', b: 'corpus:btc/b.conll' },
  labels=null,
  text='corpus:btc/f.conll',
  test='corpus:btc/h.conll',
  epochs=3,
  encoder='small',  // or 'scratch' as for --fast, or 'vectors' as for --vectors
  adaptive_weight=0.1,
)
  local target = if labels == null then null else 'target';
  local reads_text = method != 'pooled' && method != 'alone';
  // ConNet learns to mix its heads from labels that name no source.
  local trusted = { [if method == 'connet' then 'trusted']: ['target'] };
  local corpus = {
    reader: { notice_scopes: true },
    train: (if method == 'alone' then [] else [{ path: sources, files_are: 'domains' }])
           + (if labels == null then [] else [{ path: labels, domain: 'target', first: 100 } + trusted])
           + (if reads_text then [{ path: text, raw_text: true, scheme: 'BIO', labels: false }] else []),
    test: test,
  };
  local encoders = {
    small: lib.encoders.small(epochs=epochs),
    scratch: lib.encoders.scratch,
    vectors: lib.encoders.vectors(),
  };
  local batches = if method == 'alone' then { batch_size: 4 } else {};
  local methods = {
    pooled: lib.methods.pooled,
    alone: lib.methods.pooled,
    connet: lib.methods.connet({ summary: 'mean' }),
    amttl: lib.methods.amttl(target, { type: 'cmd', alpha: adaptive_weight, moments: 3 }),
    self_training: lib.methods.self_taught(lib.methods.pooled),
    init: lib.methods.screened(
      if labels == null then lib.methods.pooled
      else lib.methods.self_taught(lib.methods.for_domain(target, sources=std.objectFields(sources), epochs=8)),
      target,
    ),
  };
  // No labels are held out, so every method learns from all of them and keeps its last epoch.
  lib.config(corpus, encoders[encoder] + batches, methods[method]) + { trainer+: { validation_fraction: 0 } }
