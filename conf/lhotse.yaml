# A template for your own lhotse manifests. Copy it beside them, change the paths, and run:
#     onoma run lhotse.yaml --exp-dir exp/mine
# Relative paths start from this file's folder. docs/configuration.md has every key.

# Where the names come from: a list, a model, each set's context, or several of these.
names: names.txt
# model:
#   text: news.jsonl        # recent text to learn names from. It needs the vocabulary below
#   directory: exp/model    # or a model that is trained already

# The words that the recogniser knows, one a line. Scoring counts the capitalised words outside it
# as names; without it, only WER is scored.
# vocabulary: words.txt

acoustics:
  model: facebook/wav2vec2-base-960h  # a Hugging Face CTC model, or an icefall export (.pt, .onnx)

# With no lang the first pass is greedy, and needs no k2.
# lang:
#   directory: data/lang_bpe_500  # icefall's, to decode with its HLG. It also gives the vocabulary

sets:
  test:
    audio: cuts_test.jsonl.gz       # cuts, or recordings
    references: cuts_test.jsonl.gz  # cuts, or supervisions. Without them, nothing is scored
    # segments: supervisions_test.jsonl.gz  # for recordings; else they are cut at pauses
    # documents: utt2doc            # lines of `segment document`; else a recording is a document
    # context: slides/              # slides, scripts or agendas, named for their documents

  # A set that your own recogniser has decoded needs no audio.
  # decoded:
  #   transcript: exp/greedy_search/recogs-test.txt  # or a folder of Whisper's JSON
  #   segments: cuts_test.jsonl.gz
  #   references: cuts_test.jsonl.gz

# calibration:
#   set: dev  # choose the threshold on a set that has references
