#!/usr/bin/env bash
# Copies a lang directory, with the names of recover_names.sh added for Kaldi's later steps.
set -euo pipefail

if [ $# -ne 3 ]; then
  cat >&2 <<END
Usage: $0 <lang-dir> <names-decode-dir> <out-lang-dir>
 e.g.: $0 data/lang_test exp/tri1/decode_names data/lang_test_names
Adds the names to words.txt, phones/align_lexicon.{txt,int} and G.fst.
END
  exit 1
fi
lang=$1 decode=$2 dir=$3
if [ -f path.sh ]; then set +u; . ./path.sh; set -u; fi
PATH=$PATH:$(dirname "$(readlink -f "$0")")/../../.venv/bin

known=$(grep -c . "$lang/words.txt")
if ! cmp -s <(awk 'NF { print $1, $2 }' "$lang/words.txt" | LC_ALL=C sort -k2,2n) \
            <(head -n "$known" "$decode/words.txt"); then
  echo "$0: $decode/words.txt does not begin with $lang/words.txt" >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$work/phones"
# L.fst is left out: it lacks the names, so composing with it would lose them.
for file in "$lang"/{phones.txt,topo,oov.txt,oov.int,G.carpa} "$lang"/phones/*; do
  [ ! -f "$file" ] || cat "$file" > "$work/${file#"$lang"/}"
done
cat "$decode/words.txt" > "$work/words.txt"
if [ -f "$decode/lat.1.gz.lexicon.txt" ]; then
  cat "$decode/lat.1.gz.lexicon.txt" >> "$work/phones/align_lexicon.txt"
  awk 'FILENAME == ARGV[1] { word[$1] = $2; next }
       FILENAME == ARGV[2] { phone[$1] = $2; next }
       { for (i = 1; i <= NF; i++) $i = i < 3 ? word[$i] : phone[$i]; print }' \
    "$work/words.txt" "$work/phones.txt" "$work/phones/align_lexicon.txt" \
    > "$work/phones/align_lexicon.int"
fi
# A name is a unigram: a loop at each state that cannot back off. Its cost, that of a rare word, is
# the same in every G, so it cancels when one G is taken off a lattice and another put on.
if [ -f "$lang/G.fst" ]; then
  fstprint --numeric "$lang/G.fst" |
    awk -v first="$known" -v stop="$(grep -c . "$work/words.txt")" '
      { print }
      NF > 3 { if ($4 == 0) backs_off[$1] = 1; else has_words[$1] = 1 }
      END { for (state in has_words) if (!(state in backs_off))
              for (name = first; name < stop; name++) print state, state, name, name, 10 }' |
    fstcompile | fstarcsort --sort_type=ilabel > "$work/G.fst"
fi

results=()
for file in "$work"/* "$work"/phones/*; do
  [ ! -f "$file" ] || results+=("${file#"$work"/}")
done
onoma outputs claim extend_lang.sh "${results[@]/#/"$dir"/}" --input "$lang/words.txt"
mv "$work/phones" "$work/.phones"
onoma outputs copy "$work"/.phones/* "$dir/phones"
onoma outputs copy "$work"/* "$dir"
