// Our variant of AMTTL, which is not the paper's: the domains share one table of characters.
// docs/results/departures.md lists where it departs from the paper.
(import 'amttl_pku_forum.jsonnet') + { model+: { shared_embeddings: true } }
