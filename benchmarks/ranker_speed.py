"""The default ranker beside gensim's LDA (100 topics, 10 passes): training, queries and MAP."""

import argparse
from pathlib import Path

from onoma.stages.text_experiments import RankingExperimentOptions, RankingSet, load_comparison

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True, help="from `onoma corpus` on recent")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    news = arguments.data / "news-en"
    files = (news / f"npr-test.{ending}" for ending in ("jsonl.xz", "queries.xz", "targets"))
    options = RankingExperimentOptions(news / "names.txt", rankers=("combined", "lda"))
    load_comparison("ranking").run_ranking(
        arguments.model, {"npr-test": RankingSet(*files)}, options, arguments.out
    )
    print((arguments.out / "ranking.md").read_text(encoding="utf-8"))
