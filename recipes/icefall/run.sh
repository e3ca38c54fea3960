#!/usr/bin/env bash
# Runs the hook inside icefall's own CTC and transducer decoding scripts, on lhotse cuts of VOA dev.
# Usage: ICEFALL=CHECKOUT recipes/icefall/run.sh [--stage S] [--stop-stage S] [the scripts' options]
#   stage 0  downloads to DOWNLOAD (download/) and builds data/, unless DATA is set
#   stage 1  makes cuts and a lang dir in EXP (exp/icefall); STORIES=N takes only the first N
#   stage 2  writes decode_onoma.py and ctc_decode_onoma.py in the checkout
#   stage 3  decodes by each of METHODS, and scores
# icefall needs k2, and `pip install kaldialign pypinyin tensorboard`; with torch 1.13, lhotse 1.30.
. "$(dirname "$0")/../common.sh"
scripts=${ICEFALL:?set ICEFALL to a checkout of icefall}/egs/librispeech/ASR/zipformer
data=${DATA:-data} exp=${EXP:-exp/icefall}
words=$data/news-en/vocabulary.txt

if builds_data; then
    "${ACOUSTIC_PYTHON:-python}" -m recipes.voa.prepare --out "$data" --set dev --acoustic-model parakeet
fi
if runs_stage 1; then
    python -m recipes.icefall.prepare "$data/voa" "$exp" ${STORIES:+--stories "$STORIES"}
    [[ -f $exp/lang/HLG.pt ]] || onoma lang --tokens "$exp/tokens/tokens.txt" \
        --corpus "$data/news-en/old.jsonl.xz" --vocabulary "$words" --out "$exp/lang"
fi
if runs_stage 2; then
    python -m recipes.icefall.add_hook "$scripts"/{decode,ctc_decode}.py
fi
runs_stage 3 || exit 0

for method in ${METHODS:-ctc-greedy-search 1best greedy_search modified_beam_search fast_beam_search}; do
    case $method in
        *_*) script=(decode_onoma.py) ;; # the transducer's methods are spelt with underscores
        *) script=(ctc_decode_onoma.py --hlg-scale 0.4) ;;
    esac
    PYTHONPATH=$ICEFALL:$PYTHONPATH python -m recipes.icefall.stored_model "$exp/posteriors" \
        "$scripts/${script[0]}" "${script[@]:1}" --decoding-method "$method" --use-ctc 1 \
        --exp-dir "$exp" --lang-dir "$exp/lang" --bpe-model "$exp/lang/bpe.model" \
        --manifest-dir "$exp/cuts" --on-the-fly-feats 1 --num-workers 0 --max-duration 200 \
        --names "$data/voa/dev/names.csv" "$@"
    out=$exp/$method
    # The newest of each set's files, with the hook and without it
    for set in test-clean test-other; do
        hooked=$(ls -t "$out/recogs-$set"-*-onoma-* | sed -n 1p)
        cat "$hooked" >&3
        cat "${hooked%-onoma-*}-${hooked##*-onoma-}"
    done 3>"$out/recovered.txt" >"$out/baseline.txt"
    echo "$method"
    onoma score "$exp/stories.jsonl" "$out/recovered.txt" --baseline "$out/baseline.txt" \
        --segments "$data/voa/dev/segments" --vocabulary "$words"
done
