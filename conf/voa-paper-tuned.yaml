# voa-paper.yaml, but with onoma's own form of D-CBOW2+, which has a lexical part.
based_on: voa-lattice.yaml

model:
  ranker:
    kind: d-cbow2+
  lm:
    form: paper
    units: 2560
    best_units: 10

recovery:
  top_n: 128
  unlisted: false
