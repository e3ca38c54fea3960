#!/usr/bin/env bash
# The LibriSpeech biasing benchmark (Le et al. 2021): B-WER and U-WER with 100 to 2,000 distractors.
# Usage: recipes/librispeech/run.sh [--stage S] [--stop-stage S] [options of evaluate.py]
#   stage 0  downloads to DOWNLOAD (download/) and builds data/librispeech-biasing, unless DATA is set
#   stage 1  corrects and scores, in EXP (exp/librispeech)
# A quick run: recipes/librispeech/run.sh --set test-other --distractors 100 --every 15
. "$(dirname "$0")/../common.sh"
data=${DATA:-data/librispeech-biasing}

if builds_data; then
    python -m recipes.librispeech.prepare --out "$data"
fi
if runs_stage 1; then
    python -m recipes.librispeech.evaluate --data "$data" --exp-dir "${EXP:-exp/librispeech}" "$@"
fi
