# `onoma demo` copies this beside its data. Change it and run it again with `onoma run`.
vocabulary: vocabulary.txt

model:
  text: news.jsonl

lang:
  text: wikipedia.jsonl

acoustics:
  model: facebook/wav2vec2-base-960h

sets:
  news:
    audio: audio
    references: references.jsonl

list_sizes:
  sizes: [8, 32, 128, 512]
