#!/usr/bin/env bash
# From raw text to scored transcripts of VOA broadcasts.
# Usage: recipes/voa/run.sh [paper|paper-tuned|parakeet|wav2vec2|lattice] [options of `onoma run`, such as --stage 4]
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$PATH:$root/.venv/bin

variant=paper
if [[ $# -gt 0 && $1 != -* ]]; then
    variant=$1
    shift
fi

onoma run "$root/conf/voa-$variant.yaml" --data "$root/../shared/data" \
    --exp-dir "exp/voa-$variant" "$@"
