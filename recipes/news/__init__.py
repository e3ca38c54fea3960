"""Experiments on news text. `onoma run conf/news-en.yaml` runs them."""
