// Our variant of AMTTL, which is not the paper's: the domains share one table of characters.
(import 'amttl_pku_forum.jsonnet') + { model+: { shared_embeddings: true } }
