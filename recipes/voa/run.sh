#!/usr/bin/env bash
# From the download to scored transcripts of VOA's broadcasts.
# Usage: recipes/voa/run.sh [paper|paper-tuned|parakeet|wav2vec2|lattice] [--stage S] [--stop-stage S] [options of `onoma run`]
#   stage 0       downloads to DOWNLOAD (download/) and builds data/, unless DATA is set
#   stages 1 to 8 are those of `onoma run`, in EXP (exp/voa-VARIANT)
# Parakeet needs torch 2. If k2's environment has torch 1, set ACOUSTIC_PYTHON to another's python.
. "$(dirname "$0")/../common.sh"
data=${DATA:-data} variant=paper
if [[ $# -gt 0 && $1 != -* ]]; then
    variant=$1
    shift
fi

if builds_data; then
    model=$([[ $variant == wav2vec2 ]] && echo wav2vec2 || echo parakeet)
    "${ACOUSTIC_PYTHON:-python}" -m recipes.voa.prepare --out "$data" --acoustic-model "$model"
fi
if [[ $stop_stage != 0 ]]; then
    onoma run "$root/conf/voa-$variant.yaml" --data "$data" --exp-dir "${EXP:-exp/voa-$variant}" \
        --stage "$stage" --stop-stage "$stop_stage" "$@"
fi
