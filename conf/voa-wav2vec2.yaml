# onoma's defaults, from stored posteriors of facebook/wav2vec2-base-960h.
based_on: voa-parakeet.yaml

acoustics:
  model: facebook/wav2vec2-base-960h  # to start from dev's audio: --set sets.dev.posteriors=null
  tokens: voa/wav2vec2.tokens.txt
  frame_shift: 0.02

sets:
  dev:
    posteriors: voa/dev/wav2vec2
  test:
    posteriors: voa/test/wav2vec2
