from onoma.corpus.articles import holds_articles, read_articles  # noqa: F401
