from onoma_kws.search.greedy import greedy_words, likely_spellings  # noqa: F401
