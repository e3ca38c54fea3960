#!/usr/bin/env bash
# Ranking and perplexity on news text.
# Usage: recipes/news/run.sh [en|fr] [options of `onoma run`, such as --stage 4]
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$PATH:$root/.venv/bin

variant=en
if [[ $# -gt 0 && $1 != -* ]]; then
    variant=$1
    shift
fi

onoma run "$root/conf/news-$variant.yaml" --data "$root/../shared/data" \
    --exp-dir "exp/news-$variant" "$@"
