# The experiments of news-en.yaml in French. The names, queries and targets come from the articles.
vocabulary: news-fr/vocabulary.txt

model:
  text: news-fr/recent.jsonl.xz
  corpus:
    language: fr

ranking:
  sets:  # the last is the one reported
    dev:
      articles: news-fr/dev.jsonl.xz
    test:
      articles: news-fr/test.jsonl.xz

perplexity:
  dev: news-fr/dev.jsonl.xz
  test: news-fr/test.jsonl.xz
