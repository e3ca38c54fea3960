from onoma.corpus.word_ids import encode_articles, encode_corpus  # noqa: F401
