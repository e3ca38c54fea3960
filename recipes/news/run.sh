#!/usr/bin/env bash
# Ranking and perplexity on news text.
# Usage: recipes/news/run.sh [en|fr] [--stage S] [--stop-stage S] [--ranker NAME]...
#   stage 1  compares the rankers, all of them unless some are named
#   stage 2  compares the language models
# DATA (data/) holds news-en or news-fr, and the results go to EXP (exp/news-LANGUAGE).
. "$(dirname "$0")/../common.sh"
language=en
if [[ $# -gt 0 && $1 != -* ]]; then
    language=$1
    shift
fi
options=(--language "$language" --data "${DATA:-data}" --exp-dir "${EXP:-exp/news-$language}")

if runs_stage 1; then python -m recipes.news ranking "${options[@]}" "$@"; fi
if runs_stage 2; then python -m recipes.news perplexity "${options[@]}"; fi
