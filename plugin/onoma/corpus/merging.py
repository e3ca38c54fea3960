from onoma.corpus.updates import join_corpora, join_pools, unseen_articles  # noqa: F401
