#!/usr/bin/env bash
# Recovers the entities of Earnings-21's distractor list from two Kaldi systems' CTMs,
# first with that list and then with each call's slides and press release in its place.
# Usage: recipes/earnings21/run.sh [test|dev] [options of `onoma recover`, such as --jobs 2]
# DATA and EXP name the corpus and the output directory.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
PATH=$here/../../.venv/bin:$PATH
data=${DATA:-$here/../../../shared/data/earnings21} exp=${EXP:-exp/earnings21}

calls=test
if [[ $# -gt 0 && $1 != -* ]]; then
    calls=$1
    shift
fi
list=$data/distractor_list.txt dir=$exp/$calls

python "$here/prepare.py" "$data" "$exp"
for system in librispeech rev; do
    onoma recover --names "$list" --ctm "$dir/$system.ctm" --out "$dir/$system" "$@"
    onoma recover --context "$dir/contexts" --ctm "$dir/$system.ctm" --out "$dir/$system-context" "$@"
    python "$here/score_entities.py" "$list" "$dir/text" "$dir/$system.ctm" \
        "$dir/$system"{,-context}/transcript.ctm --json "$dir/$system/results.json"
done
