#!/usr/bin/env bash
# Recovers names from a Kaldi decode. Copy or link it into a recipe's local/.
set -euo pipefail

nj=4 cmd= stage=0 names= model= lmwt= iter=final recover_opts=

usage() {
  cat >&2 <<END
Usage: $0 [options] <data-dir> <lang-dir> <decode-dir> <out-dir>
 e.g.: $0 --names names.txt --cmd "\$decode_cmd" data/test data/lang exp/tri1/decode exp/tri1/decode_names
Options:
  --names <file>         # your own names
  --model <dir>          # from 'onoma train'; give this, --names or both
  --nj <n>               # jobs; a recording stays in one (default: $nj)
  --cmd <command>        # run.pl, queue.pl or slurm.pl (default: processes on this machine)
  --lmwt <weight>        # (default: the best one scored, or 10)
  --iter <name>          # the acoustic model is <decode-dir>/../<name>.mdl (default: final)
  --recover-opts <opts>  # more options of 'onoma recover'
  --stage <n>            # 1 only gathers the jobs' results
END
  exit 1
}

echo "$0 $*"
while [[ ${1:-} == -* ]]; do
  case $1 in
    --nj | --cmd | --stage | --names | --model | --lmwt | --iter | --recover-opts)
      [ $# -ge 2 ] || usage
      option=${1#--}
      printf -v "${option//-/_}" %s "$2"
      shift 2 ;;
    *) usage ;;
  esac
done
[[ $# -eq 4 && -n $names$model && $nj =~ ^[1-9][0-9]*$ && $stage =~ ^[0-9]+$ ]] || usage
data=$1 lang=$2 decode=$3 dir=$4

# run.pl and its kin join their arguments into a line for bash, and put a number for every JOB.
is_plain() { [[ $1 =~ ^[[:alnum:]_./:=,@%+-]+$ && $1 != *JOB* ]]; }
quote_for_queue() {
  if is_plain "$1"; then
    printf %s "$1"
  else
    printf "\$'%s'" "$(printf %s "$1" | od -An -v -tx1 | tr -d '\n' | sed -E 's/ +(..)/\\x\1/g')"
  fi
}
if [ -n "$cmd" ] && ! is_plain "$dir"; then
  echo "$0: $cmd cannot log to $dir; name it without spaces, shell symbols or JOB" >&2
  exit 1
fi
if [ -f path.sh ]; then set +u; . ./path.sh; set -u; fi
PATH=$PATH:$(dirname "$(readlink -f "$0")")/../../.venv/bin

gathered=(transcript.ctm first-pass.ctm text hits.jsonl)
results=("${gathered[@]}" lat.1.gz lat.1.gz.words.txt lat.1.gz.{json,lexicon.txt} words.txt num_jobs)
inputs=(--input "$data/text" --input "$lang/words.txt" --input "$decode/lat.1.gz")
[ -z "$names" ] || inputs+=(--input "$names")
onoma outputs claim recover_names.sh "${results[@]/#/"$dir"/}" "${inputs[@]}"
# The queue writes the logs, so only their first use can be checked.
if [ ! -e "$dir/log/.onoma-outputs" ]; then
  logs=()
  for job in $(seq "$nj"); do logs+=("$dir/log/recover.$job.log"); done
  onoma outputs claim recover_names.sh "${logs[@]}"
fi

# Takes run.pl's arguments.
run_here() {
  local log=$2 job pids=() status=0
  shift 2
  for job in $(seq "$nj"); do
    "${@//\/JOB\/out//$job/out}" --share "$job/$nj" > "${log/%JOB.log/$job.log}" 2>&1 &
    pids+=($!)
  done
  for job in "${pids[@]}"; do wait "$job" || status=1; done
  return $status
}

status=0
if [ "$stage" -le 0 ]; then
  onoma outputs remove "$dir/split$nj"/*/out/lattices
  options=(--segments "$data" --lang-dir "$lang" --lattices "$decode" --keep-lattices)
  [ -z "$names" ] || options+=(--names "$names")
  [ -z "$model" ] || options+=(--model "$model")
  [ -z "$lmwt" ] || options+=(--lm-weight "$lmwt")
  [ "$iter" = final ] || options+=(--kaldi-model "$decode/../$iter.mdl")
  if [ -n "$cmd" ]; then
    for index in "${!options[@]}"; do options[index]=$(quote_for_queue "${options[index]}"); done
    options+=(--share "JOB/$nj")
  fi
  ${cmd:-run_here} JOB=1:"$nj" "$dir/log/recover.JOB.log" \
    onoma recover "${options[@]}" $recover_opts --out "$dir/split$nj/JOB/out" || status=1
fi

# A job that met a bad lattice fails, but leaves whole results.
for job in $(seq "$nj"); do
  if [ ! -f "$dir/split$nj/$job/out/lattices" ]; then
    echo "$0: job $job failed: $(grep -v '^#' "$dir/log/recover.$job.log" | tail -n 3)" >&2
    exit 1
  fi
done
work=$(mktemp -d "$dir/.gathering.XXXXXX")
trap 'rm -r "$work"' EXIT
for file in "${gathered[@]}"; do
  for job in $(seq "$nj"); do cat "$dir/split$nj/$job/out/$file"; done > "$work/$file"
done
# The new lattices count the model's frames, as Kaldi's scoring scripts expect.
factor=$(cat "$decode/../frame_subsampling_factor" 2> /dev/null || echo 1)
shift=$(cat "$data/frame_shift" 2> /dev/null || echo 0.01)
lattices=()
for job in $(seq "$nj"); do
  [ ! -s "$dir/split$nj/$job/out/text" ] || lattices+=("$dir/split$nj/$job/out/lattices")
done
system=(--lang-dir "$lang")
if [[ -f $decode/../$iter.mdl && -f $lang/phones/align_lexicon.txt ]]; then
  system+=(--kaldi-model "$decode/../$iter.mdl")
fi
onoma convert "${lattices[@]}" "$work/lat.1.gz" --to kaldi "${system[@]}" \
  --frame-shift "$(LC_ALL=C awk -v a="$factor" -v b="$shift" 'BEGIN { print a * b }')"
cp "$work/lat.1.gz.words.txt" "$work/words.txt"
echo 1 > "$work/num_jobs"
onoma outputs copy "$work"/* "$dir"

[ $status -eq 0 ] || echo "$0: some segments kept their first-pass words; see $dir/log" >&2
exit $status
