# The papers' system: D-CBOW2+ picks each story's names, they are searched for in word lattices,
# and a language model of the document map's best units rescores.
based_on: voa-lattice.yaml

model:
  ranker:
    kind: d-cbow2+
    dimensions: 100
    preprocessing:
      terms: {content_words: true, min_count: 3}
      min_name_count: 3
      min_terms: 10
    network: {form: paper, start: skip-gram, first_epochs: 10, second_epochs: 6}
  lm:
    form: paper
    units: 2560
    best_units: 10

recovery:
  top_n: 128
  unlisted: false
