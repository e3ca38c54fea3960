# onoma's defaults on VOA broadcasts, from stored posteriors of nvidia/parakeet-ctc-0.6b.
# The first pass knows only the old text; the model learns only from the recent text.
vocabulary: news-en/vocabulary.txt

model:
  text: [news-en/recent.jsonl.xz, news-en/recent-2021.jsonl.xz]

lang:
  text: news-en/old.jsonl.xz

acoustics:
  tokens: voa/parakeet.tokens.txt
  frame_shift: 0.08

sets:
  dev:
    posteriors: voa/dev/parakeet
    segments: voa/dev/segments
    dates: voa/dev/stories.jsonl
    references: voa/dev/stories.jsonl
    audio: voa/dev/audio  # for the report to play
  test:
    posteriors: voa/test/parakeet
    segments: voa/test/segments
    dates: voa/test/stories.jsonl
    references: voa/test/stories.jsonl

list_sizes:
  sets: test
  sizes: [8, 32, 128, 512, 4096]
