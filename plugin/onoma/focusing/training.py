"""Training a focusing model, adding articles to it, and refitting its weights."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from onoma.corpus.collection import Corpus
from onoma.corpus.terms import Terms, find_terms, term_names
from onoma.focusing.background import estimate_background
from onoma.focusing.classes import estimate_classes
from onoma.focusing.components import joined
from onoma.focusing.document_map import DocumentMap, build_map
from onoma.focusing.examples import Sentences, SplitText, interleaved, pooled, predict
from onoma.focusing.gate import Gate, fit_gate
from onoma.focusing.lexicon import with_ends
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.model import FocusingModel
from onoma.focusing.text import encode_text
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.arrays import Bools, Ints, Ragged, offsets_of

log = logging.getLogger(__name__)

_MOST_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT_ARTICLES = 1000
_ARTICLE_ORDERS = (2, 4)
_UNFITTED = Gate(*[np.zeros((0, 0), np.float32)] * 4)


def train_focusing(corpus: Corpus, options: FocusingOptions, out_dir: Path) -> None:
    build_model(corpus, options).save(out_dir)


def build_model(corpus: Corpus, options: FocusingOptions) -> FocusingModel:
    if not len(corpus.sentences.values):
        raise OnomaError("the corpus has no words to train a language model on")
    log.info("Training the document map")
    terms = find_terms(corpus, options.terms)
    document_map = build_map(corpus, terms, options)
    log.info("Fitting the mixture weights on held-out articles")
    gate = _fit_on_held_out(corpus, terms, document_map, options)
    log.info("Estimating the general trigram")
    everything = np.ones(len(corpus.ids), np.bool_)
    return _assemble(corpus, terms, document_map, options, gate, everything)


def update_focusing(old_dir: Path, corpus: Corpus, first_new_article: int, out_dir: Path) -> None:
    """Put new articles on the old map and estimate the trigram again. The weights stay."""
    old = FocusingModel.load(old_dir)
    known = len(old.document_map.term_of_word)
    if first_new_article != len(old.text) or old.general.words[:known] != corpus.words[:known]:
        raise OnomaError("the language model was trained on another corpus; train it again")
    ids = {name: term for term, name in enumerate(old.term_names)}
    names = term_names(corpus.words[known:], corpus.language, old.options.terms)
    added = [-1 if name is None else ids.setdefault(name, len(ids)) for name in names]
    terms = Terms(list(ids), np.append(old.document_map.term_of_word, np.array(added, np.int32)))
    document_map = old.document_map.with_new_articles(corpus, terms, old.options.seed)
    everything = np.ones(len(corpus.ids), np.bool_)
    model = _assemble(corpus, terms, document_map, old.options, old.gate, everything)
    # The old weights fit only the old model's distributions.
    replace(model, orders=old.orders, classes=old.classes and model.classes).save(out_dir)


def refit_focusing(old_dir: Path, documents: Sequence[Sentences], out_dir: Path) -> None:
    """Adapt the mixture weights to documents like those to be rescored, and not in the corpus."""
    model = FocusingModel.load(old_dir)
    random = np.random.default_rng(model.options.seed)
    examples = [each for document in documents for each in interleaved(document, random)]
    replace(model, gate=fit_on_examples(model, examples, model.gate)).save(out_dir)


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
    lengths = np.diff(corpus.sentences.offsets[corpus.first_sentence])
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
    ended = with_ends(corpus.sentences, general.end)
    text = encode_text(Ragged(ended.values, ended.offsets[corpus.first_sentence]))
    del ended
    classes = None
    if options.form == "extended":
        classes = estimate_classes(sentences, general, background.frequency, options.seed)
    tables = general, background, document_map, terms.names, text
    return FocusingModel(options, *tables, usable, gate, classes, _ARTICLE_ORDERS)
