#!/usr/bin/env bash
# Recovers the entities of Earnings-21 in each recogniser's transcripts, first with the corpus's
# distractor list, and then with each call's slides, press release and roster in its place.
# Usage: recipes/earnings21/run.sh [test|dev] [--stage S] [--stop-stage S] [options of `onoma recover`]
#   stage 0  downloads to DOWNLOAD (download/) and builds data/earnings21, unless DATA is set
#   stage 1  unpacks the calls into EXP (exp/earnings21)
#   stage 2  recovers and scores
# SYSTEMS picks among: librispeech rev rev-espnet amazon google microsoft speechmatics audio.
# By default it is all but `audio`, which downloads the recordings and transcribes them.
. "$(dirname "$0")/../common.sh"
data=${DATA:-data/earnings21} exp=${EXP:-exp/earnings21} calls=test
if [[ $# -gt 0 && $1 != -* ]]; then
    calls=$1
    shift
fi
list=$data/distractor_list.txt dir=$exp/$calls

if builds_data; then
    python -m recipes.earnings21.download --out "$data" $([[ ${SYSTEMS:-} != *audio* ]] || echo --audio)
fi
if runs_stage 1; then
    python -m recipes.earnings21.prepare "$data" "$exp"
fi
runs_stage 2 || exit 0

for system in ${SYSTEMS:-librispeech rev rev-espnet amazon google microsoft speechmatics}; do
    out=$dir/recovered/$system
    if [[ $system == audio ]]; then
        lhotse prepare earnings21 "$data" "$exp/manifests"
        gzip -dc "$exp/manifests/earnings21_recordings_all.jsonl.gz" |
            grep -Ff <(sed 's/ .*/"/; s/^/"id": "/' "$dir/text") >"$dir/recordings.jsonl"
        speech=(--audio "$dir/recordings.jsonl") before=$out-list/first-pass.ctm after=transcript.ctm
    elif [[ -f $dir/$system.ctm ]]; then
        speech=(--ctm "$dir/$system.ctm") before=$dir/$system.ctm after=transcript.ctm
    elif [[ -d $dir/$system ]]; then
        speech=(--transcript "$dir/$system") before=$dir/$system after=transcripts
    else
        echo "$data has no output of $system" >&2
        [[ -z ${SYSTEMS:-} ]] && continue || exit 1
    fi
    onoma recover "${speech[@]}" --names "$list" --out "$out-list" "$@"
    [[ $system != audio ]] || speech=(--lattices "$out-list/decode") # to listen only once
    onoma recover "${speech[@]}" --context "$dir/contexts" --out "$out-context" "$@"
    python -m recipes.earnings21.score_entities "$list" "$dir/text" "$before" \
        "$out"-{list,context}/$after --json "$out.json"
done
python -m recipes.earnings21.table "$dir"/recovered/*.json
