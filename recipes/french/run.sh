#!/usr/bin/env bash
# Recovers OOV names in Whisper's transcripts of synthetic French speech.
# Usage: recipes/french/run.sh WHISPER_MODEL [test|dev]; ct2-transformers-converter makes the model.
# It needs espeak-ng and gruut-lang-fr. WHISPER_PYTHON is a Python that has faster-whisper.
# DATA and EXP name the corpus and the output directory.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH=$here/../../.venv/bin:$PATH
data=${DATA:-data/news-fr} set=${2:-test}
exp=${EXP:-exp/french/$set}
model=${1:?give the folder of a faster-whisper model}

[[ -f $exp/long-list.txt ]] || python "$here/prepare.py" "$data" "$set" "$exp"
"${WHISPER_PYTHON:-python}" "$here/../voa/transcribe.py" "$model" "$exp/audio" "$exp/whisper" --language fr
runs=()
for list in names.csv long-list.txt; do
  for language in en fr; do
    out=$exp/${list%.*}-$language
    onoma recover --transcript "$exp/whisper" --names "$exp/$list" --language $language --out "$out"
    runs+=("$out/transcripts")
  done
done
python "$here/score.py" "$exp/references.json" "$exp/whisper" "${runs[@]}"
