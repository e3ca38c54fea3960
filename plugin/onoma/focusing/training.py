"""Training a focusing model, adding articles to it, and refitting its weights."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from onoma.corpus.collection import Corpus, places_in
from onoma.corpus.tables import save_layer
from onoma.corpus.terms import Terms, count_matrix, find_terms, term_names
from onoma.corpus.tfidf import tf_idf
from onoma.focusing.background import estimate_background
from onoma.focusing.classes import estimate_classes
from onoma.focusing.components import joined
from onoma.focusing.document_map import (
    DocumentMap,
    build_map,
    index_articles,
    pack_entries,
    random_code,
)
from onoma.focusing.examples import Sentences, SplitText, interleaved, pooled, predict
from onoma.focusing.gate import Gate, fit_gate
from onoma.focusing.lexicon import with_ends
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.model import FocusingModel
from onoma.focusing.text import encode_text
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.arrays import Bools, Ints, Ragged, offsets_of

logger = logging.getLogger(__name__)

_MOST_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT_ARTICLES = 1000
_ARTICLE_ORDERS = (2, 4)
_UNFITTED = Gate(*[np.zeros((0, 0), np.float32)] * 4)


def train_focusing(corpus: Corpus, options: FocusingOptions, out_dir: Path) -> None:
    build_model(corpus, options).save(out_dir)


def build_model(corpus: Corpus, options: FocusingOptions) -> FocusingModel:
    if not len(corpus.sentences.values):
        raise OnomaError("the corpus has no words to train a language model on")
    logger.info("Training the document map")
    terms = find_terms(corpus, options.terms)
    document_map = build_map(corpus, terms, options)
    logger.info("Fitting the mixture weights on held-out articles")
    gate = _fit_on_held_out(corpus, terms, document_map, options)
    logger.info("Estimating the general trigram")
    everything = np.ones(len(corpus.ids), np.bool_)
    return _assemble(corpus, terms, document_map, options, gate, everything)


def merge_focusing(old_dir: Path, kept: Bools | None, corpus: Corpus, out_dir: Path) -> None:
    """Build the model of a changed corpus, with the options of `old_dir`.

    Args:
        kept: whether each of the old articles is still in the corpus, ahead of the new ones. The
            map and the mixture weights then stay. None trains them again.
    """
    old = FocusingModel.load(old_dir)
    if kept is None:
        model = build_model(corpus, old.options)
    else:
        terms, on_map = _carried_terms(old, corpus), old.document_map
        new = index_articles(corpus, terms, old.options)
        places = places_in(old.term_names, terms.names)
        new.code[:] = random_code(len(places), old.options.dimensions, len(corpus.sentences.values))
        new.code[places >= 0] = on_map.code[places[places >= 0]]
        new, units = replace(new, codebook=on_map.codebook), on_map.unit_of_article
        units = units[kept[: len(units)]]
        units = np.append(units, new.best_units(new.histograms[len(units) :]))
        everything = np.ones(len(corpus.ids), np.bool_)
        new = replace(new, unit_of_article=units)
        model = _assemble(corpus, terms, new, old.options, old.gate, everything)
    if kept is not None or old.is_refitted:  # the old weights fit only the old distributions
        kept_parts = {name: getattr(old, name) for name in ("gate", "orders", "is_refitted")}
        model = replace(model, classes=old.classes and model.classes, **kept_parts)
    model.save(out_dir)


def layer_focusing(base: Path, recent: Corpus, out_dir: Path) -> None:
    """Write a layer that puts the recent articles on the map.

    Their sentences with a new word wait for a merge: as <unk> they would favour every unknown word.

    Args:
        recent: the corpus, in which the base's articles have no sentences.
    """
    old = FocusingModel.load(base)
    on_map, first, ids = old.document_map, len(old.text), old.general.ids(recent.words)
    term = np.append(on_map.term_of_word, -1).take(ids, mode="clip")
    counts = count_matrix(recent, term, len(old.term_names))[first:]
    histograms = tf_idf(counts, on_map.term_weight)
    sentences = Ragged(ids[recent.sentences.values], recent.sentences.offsets)
    is_known = np.diff(offsets_of(sentences.values == old.general.unknown)[sentences.offsets]) == 0
    first_sentence = offsets_of(is_known)[recent.first_sentence[first:]]
    text = _article_text(sentences.take(np.flatnonzero(is_known)), first_sentence, old.general.end)
    changes = {
        "text/values": text.values,
        "text/offsets": old.text.offsets[-1] + text.offsets[1:],
        "document_map/entries": pack_entries(counts.indices, histograms.data),
        "document_map/offsets": on_map.offsets[-1] + counts.indptr[1:].astype(np.int64),
        "document_map/unit_of_article": on_map.best_units(histograms),
    }
    save_layer(out_dir, base, {name: (rows, None) for name, rows in changes.items()})


def _carried_terms(old: FocusingModel, corpus: Corpus) -> Terms:
    """The corpus's terms. Only its new words need the lemmatiser, which is slow."""
    of_word = old.document_map.term_of_word
    known = [old.term_names[term] if term >= 0 else None for term in of_word.tolist()]
    names = dict(zip(old.general.words, known, strict=False))
    new = [word for word in corpus.words if word not in names]
    names.update(zip(new, term_names(new, corpus.language, old.options.terms), strict=True))
    ids: dict[str, int] = {}
    terms = [-1 if x is None else ids.setdefault(x, len(ids)) for x in map(names.get, corpus.words)]
    return Terms(list(ids), np.array(terms, np.int32))


def refit_focusing(old_dir: Path, documents: Sequence[Sentences], out_dir: Path) -> None:
    """Adapt the mixture weights to documents like those to be rescored, and not in the corpus."""
    model = FocusingModel.load(old_dir)
    random = np.random.default_rng(model.options.seed)
    examples = [each for document in documents for each in interleaved(document, random)]
    gate = fit_on_examples(model, examples, model.gate)
    replace(model, gate=gate, is_refitted=True).save(out_dir)


def fit_on_examples(
    model: FocusingModel, examples: Sequence[SplitText], start: Gate | None = None
) -> Gate:
    shown = tqdm(examples or [SplitText([], [])], "focusing", disable=None, leave=False)
    components = pooled(predict(model.focus(each.history), each.future) for each in shown)
    linear = model.options.form == "paper"
    return fit_gate(joined(list(components.values())), linear, model.options.seed, start)


def _fit_on_held_out(
    corpus: Corpus, terms: Terms, document_map: DocumentMap, options: FocusingOptions
) -> Gate:
    random = np.random.default_rng(options.seed)
    held_out = _held_out(corpus, options.held_out_words, random)
    usable = np.ones(len(corpus.ids), np.bool_)
    usable[held_out] = False
    examples = []
    for article in held_out:
        rows = range(corpus.first_sentence[article], corpus.first_sentence[article + 1])
        sentences = [[corpus.words[word] for word in corpus.sentences[row]] for row in rows]
        examples += interleaved(sentences, random)
    model = _assemble(corpus, terms, document_map, options, _UNFITTED, usable)
    return fit_on_examples(model, examples)


def _held_out(corpus: Corpus, most_words: int, random: np.random.Generator) -> Ints:
    """Articles drawn by the square root of their length, so that headlines do not crowd them."""
    lengths = np.diff(corpus.article_offsets)
    order = np.argsort(random.exponential(size=len(lengths)) / np.sqrt(lengths + 1e-9))
    budget = min(most_words, _MOST_HELD_OUT_SHARE * lengths.sum())
    order = order[lengths[order] <= budget / 2][:_MOST_HELD_OUT_ARTICLES]
    return order[np.cumsum(lengths[order]) <= budget]


def _assemble(
    corpus: Corpus,
    terms: Terms,
    document_map: DocumentMap,
    options: FocusingOptions,
    gate: Gate,
    usable: Bools,
) -> FocusingModel:
    sentences = corpus.sentences
    if not usable.all():
        kept, lengths = np.repeat(usable, np.diff(corpus.first_sentence)), sentences.lengths
        sentences = Ragged(sentences.values[np.repeat(kept, lengths)], offsets_of(lengths[kept]))
    topicality = np.append(document_map.term_weight, np.float32(0))[terms.of_word]
    general, background = estimate_background(sentences, corpus.words, topicality)
    text = _article_text(corpus.sentences, corpus.first_sentence, general.end)
    classes = None
    if options.form == "extended":
        classes = estimate_classes(sentences, general, background.frequency, options.seed)
    tables = general, background, document_map, terms.names, text
    return FocusingModel(options, *tables, usable, gate, classes, _ARTICLE_ORDERS)


def _article_text(sentences: Ragged, first_sentence: Ints, end: int) -> Ragged:
    ended = with_ends(sentences, end)
    return encode_text(Ragged(ended.values, ended.offsets[first_sentence]))
