"""Each ranker on VOA's test stories: MAP on references and on the first pass, and F1 against N.

The rankers are those of `recipes/news/run.sh en`, which have not seen the text of 2021.
"""

import argparse
import shutil
from pathlib import Path

from recipes.news.ranking.comparison import run_ranking
from recipes.news.ranking.tasks import RankingSet

from onoma.batch.run import recover_all
from onoma.batch.task import RecoveryTask
from onoma.corpus.storage import load_vocabulary
from onoma.model.sound_options import SoundOptions
from onoma.model.store import read_parts, revise
from onoma.model.training import train_sounds
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.scoring.list_sizes import f1_against_n, plot_f1_against_n
from onoma_kws.speech.decode_dir import DecodeDir

RANKERS = (
    *("combined", "d-cbow2+-tuned", "neighbours", "d-cbow", "d-cbow2", "d-cbow2+"),
    *("lda", "frequency"),
)


def put(model, part, source):
    with revise(model) as revision:
        shutil.copytree(source, revision.new_part(part), dirs_exist_ok=True)


def recover(model, speech, size, out_dir):
    options = RecoveryOptions(top_n=size, unlisted=False, language_model="none", n_best=1)
    recover_all(RecoveryTask(speech, Sources(model), options), out_dir)
    return out_dir / "transcript.ctm"


def main(arguments):
    out, rankers = arguments.out, arguments.news / "rankers"
    model, references = out / "model", arguments.data / "voa/test/stories.jsonl"
    put(model, "corpus", arguments.news / "corpus")
    train_sounds(model, SoundOptions())
    vocabulary = load_vocabulary(read_parts(model)["corpus"])
    speech, table = DecodeDir.open(arguments.decode, use_posteriors=False), {}
    for label in arguments.rankers:
        put(model, "ranker", rankers / label)
        paths = {n: recover(model, speech, n, out / f"{label}-{n}") for n in arguments.sizes}
        table |= f1_against_n(references, vocabulary, {label: paths})
        print(label, table[label], flush=True)
    plot_f1_against_n(table, out / "f1-against-n.png")

    if not (out / "rankers").exists():
        (out / "rankers").symlink_to(rankers.resolve())
    first_pass = paths[arguments.sizes[0]].with_name("first-pass.ctm")
    sets = {
        "reference": RankingSet(references=references),
        "first-pass": RankingSet(references=references, queries=first_pass),
    }
    names = arguments.data / "news-en/names.txt"
    run_ranking(arguments.news / "corpus", sets, tuple(table), out, names)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--news", type=Path, required=True, help="exp/news-en")
    parser.add_argument("--decode", type=Path, required=True, help="exp/voa-lattice/test/decode")
    parser.add_argument("--rankers", nargs="+", default=RANKERS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 128])
    parser.add_argument("--out", type=Path, required=True)
    main(parser.parse_args())
