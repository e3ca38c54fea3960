"""Training and updating a model from files and addresses together.

What was fetched is noted only once its articles are in the model, so a failed run loses nothing.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from onoma.corpus.collection import Article
from onoma.feeds.addresses import split_corpus, without_password
from onoma.feeds.sources import MAX_PAGES, SOURCES_FILE, Sources
from onoma.model import store, updates
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import file_lock
from onoma_kws.outputs import claims, require_ours
from onoma_kws.runtime.extras import require

if TYPE_CHECKING:
    from onoma.model.training import TrainingOptions

logger = logging.getLogger(__name__)


def train(
    model_dir: Path,
    corpus: Sequence[str | Path],
    vocabulary: Path | None,
    options: "TrainingOptions",
    force: bool = False,
    keep_days: int = 0,
    max_pages: int = MAX_PAGES,
) -> None:
    """`onoma.model.training.train`, where `corpus` may also hold addresses and lists of them."""
    from onoma.model import training

    paths, addresses = split_corpus(corpus)
    require_ours(model_dir / SOURCES_FILE)
    if addresses:  # what training would refuse shows before the long wait
        for path in filter(None, [*paths, vocabulary, options.sounds.lexicon]):
            path.stat()
        if (model_dir / store.MODEL_MANIFEST).exists():
            if not force:
                cause = "is a model already. Add to it with --update, or replace it with --force"
                raise InputError(model_dir, cause)
        elif {each.name for each in model_dir.glob("[!.]*")} - set(claims(model_dir)):
            raise InputError(model_dir, "holds other files; give a new directory")
    sources = Sources() if force else Sources.load(model_dir)
    articles, _ = _fetch(addresses, sources, max_pages, keep_days)
    if not (paths or articles):
        raise OnomaError("no address gave an article")
    training.train(model_dir, [*paths, *articles], vocabulary, options, force, keep_days)
    sources.save(model_dir)


def update(
    model_dir: Path,
    corpus: Sequence[str | Path] = (),
    forget: Sequence[str | Path] = (),
    keep_days: int | None = None,
    max_pages: int = MAX_PAGES,
) -> None:
    """Add new articles to a model.

    Args:
        model_dir: the model.
        corpus: files, addresses and lists of addresses. The model remembers the addresses.
        forget: addresses, and lists of them, to read no more. With neither this nor `corpus`, all
            the addresses that the model remembers are read.
        keep_days: the age at which articles expire, or 0 for never; by default, as it was.
        max_pages: how many links of one address to follow.

    Raises:
        OnomaError: among others, there were addresses to read and none answered.
    """
    days = store.read_keep_days(model_dir) if keep_days is None else keep_days
    store.read_parts(model_dir)
    (paths, addresses), (not_lists, forgotten) = split_corpus(corpus), split_corpus(forget)
    with file_lock(model_dir / ".sources.lock", lambda: logger.info("waiting for another update")):
        require_ours(model_dir / SOURCES_FILE)
        sources = Sources.load(model_dir)
        for address in (*map(str, not_lists), *forgotten):
            if sources.visits.pop(address, None) is None:
                known = ", ".join(map(without_password, sources.visits)) or "none"
                cause = f"does not read {without_password(address)}; its addresses are: {known}"
                raise InputError(model_dir, cause)
        if not (corpus or forget):
            addresses = list(sources.visits)
            if not addresses and keep_days is None:
                raise InputError(model_dir, "has no addresses to read; give --corpus")
        articles, answered = _fetch(addresses, sources, max_pages, days)
        if paths or articles or keep_days is not None:
            updates.update(model_dir, [*paths, *articles], keep_days)
        sources.save(model_dir)
    if addresses and not answered:
        raise OnomaError("no address could be read")


def _fetch(
    addresses: Sequence[str], sources: Sources, max_pages: int, keep_days: int
) -> tuple[list[Article], int]:
    if not addresses:
        return [], 0
    require("aiohttp", "feedparser", "protego", "trafilatura")
    from onoma.feeds.crawler import fetch_articles

    logger.info("Fetching articles, about one a second from each site")
    return fetch_articles(addresses, sources, max_pages, keep_days)
