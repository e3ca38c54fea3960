#!/usr/bin/env bash
# From the download to the weights that onoma ships, and their tables on dev. It needs k2
# and the `demo` extra.
# Usage: recipes/defaults/run.sh [--stage S] [--stop-stage S] [options of fit.py, such as --only recovery]
#   stage 0  downloads to DOWNLOAD (download/) and builds data/, unless DATA is set
#   stage 1  trains the VOA model, decodes VOA's train and dev, and unpacks Earnings-21, in EXP (exp)
#   stage 2  fits
# Stage 0 runs Parakeet and Whisper on nine hours of audio: see recipes/voa for their environments.
. "$(dirname "$0")/../common.sh"
data=${DATA:-data} exp=${EXP:-exp}

if builds_data; then
    python -m recipes.defaults.prepare --out "$data"
    python -m recipes.earnings21.download --out "$data/earnings21"
    "${ACOUSTIC_PYTHON:-python}" -m recipes.voa.prepare --out "$data" --set train --set dev --acoustic-model parakeet
    "${ACOUSTIC_PYTHON:-python}" -m recipes.voa.prepare --out "$data" --set dev --acoustic-model wav2vec2
    "${WHISPER_PYTHON:-python}" "$root/recipes/voa/transcribe.py" "${WHISPER:-small}" \
        "$data"/voa/train/{audio,whisper-small}
fi
if runs_stage 1; then
    voa=(--data "$data" --set sets.test=null --set list_sizes=null)
    train=(--set sets.train.posteriors="$data/voa/train/parakeet" --set sets.train.segments="$data/voa/train/segments")
    onoma run "$root/conf/voa-parakeet.yaml" "${voa[@]}" "${train[@]}" --exp-dir "$exp/voa-parakeet" --stop-stage 6
    # A second system, with half the vocabulary and a few months of news, as a new user's may be.
    python -c 'import sys, wordfreq
print(*sorted(sys.stdin, key=lambda word: -wordfreq.word_frequency(word, "en"))[:15000], sep="", end="")' \
        <"$data/news-en/vocabulary.txt" >"$exp/small-vocabulary.txt"
    onoma run "$root/conf/voa-parakeet.yaml" "${voa[@]}" "${train[@]}" --exp-dir "$exp/voa-small" --stop-stage 6 \
        --set sets.dev=null --set vocabulary="$exp/small-vocabulary.txt" --set model.text="$data"/news-en/recent-2021.jsonl.xz
    python -m recipes.defaults.read_aloud "$data/voa/train/stories.jsonl" "$exp/read-aloud"
    onoma run "$root/conf/voa-wav2vec2.yaml" "${voa[@]}" --exp-dir "$exp/voa-wav2vec2" --stop-stage 3 \
        --set sets.train.audio="$exp/read-aloud"
    python -m recipes.earnings21.prepare "$data/earnings21" "$exp/earnings21"
fi
if runs_stage 2; then
    python -m recipes.defaults.fit --data "$data" --exp-dir "$exp" "$@"
fi
