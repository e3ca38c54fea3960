# The papers' experiments on text: ranking names, and perplexity. NPR is the unseen outlet.
vocabulary: news-en/vocabulary.txt

model:
  text: news-en/recent.jsonl.xz

ranking:
  names: news-en/names.txt
  sets:  # the last is the one reported
    npr-dev:
      articles: news-en/npr-dev.jsonl.xz
      queries: news-en/npr-dev.queries.xz
      targets: news-en/npr-dev.targets
    npr-test:
      articles: news-en/npr-test.jsonl.xz
      queries: news-en/npr-test.queries.xz
      targets: news-en/npr-test.targets

perplexity:
  dev: news-en/npr-dev.jsonl.xz
  test: news-en/npr-test.jsonl.xz
