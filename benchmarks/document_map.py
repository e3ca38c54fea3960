"""Our self-organising map beside somoclu and MiniSom, on the projected histograms of news.

    OMP_NUM_THREADS=1 python benchmarks/document_map.py --corpus MODEL/corpus-1 --units 192

Install benchmarks/requirements-map.txt first. Every trainer gets the same vectors and grid.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
from minisom import MiniSom
from somoclu import Somoclu

from onoma.corpus.storage import load_corpus
from onoma.corpus.terms import find_terms
from onoma.focusing.document_map import build_map
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.som import map_shape, train_map
from onoma_kws.runtime.arrays import Floats

Shape = tuple[int, int]


def by_somoclu(vectors: Floats, shape: Shape, epochs: int, width: float) -> Floats:
    """The neighbourhood's deviation ends at `width` units. Ours ends at 0.3."""
    start = vectors[np.random.default_rng(0).choice(len(vectors), shape[0] * shape[1], False)]
    peer = Somoclu(shape[1], shape[0], initialcodebook=start, std_coeff=width)
    peer.train(vectors, epochs=epochs, scale0=1.0, scaleN=1.0)
    return peer.codebook


def by_minisom(vectors: Floats, shape: Shape, epochs: int, sigma: float) -> Floats:
    """The neighbourhood's deviation ends at a third of `sigma`."""
    peer = MiniSom(*shape, vectors.shape[1], sigma=sigma, learning_rate=0.3, random_seed=0)
    peer.random_weights_init(vectors)
    peer.train(vectors, epochs * len(vectors), random_order=True)
    return peer.get_weights()


def trainers(peers: tuple[str, ...]) -> Iterator[tuple[str, Callable[[Floats, Shape], Floats]]]:
    yield "onoma", train_map
    for epochs, width in ((10, 0.5), (10, 0.3), (4, 0.3)) if "somoclu" in peers else ():
        name = f"somoclu, {epochs} epochs, std_coeff {width}"
        yield name, partial(by_somoclu, epochs=epochs, width=width)
    for epochs, sigma in ((3, 1.0), (3, 2.0), (1, 1.0)) if "minisom" in peers else ():
        name = f"MiniSom, {epochs} epochs, sigma {sigma}"
        yield name, partial(by_minisom, epochs=epochs, sigma=sigma)


def errors(vectors: Floats, codebook: Floats) -> tuple[float, float]:
    """The mean distance to the nearest unit, and how often the second nearest is not next to it."""
    units = codebook.reshape(-1, vectors.shape[1]).astype(np.float32)
    squares = (vectors**2).sum(1)[:, None] - 2 * vectors @ units.T + (units**2).sum(1)
    first, second = np.argpartition(squares, 1)[:, :2].T
    apart = np.subtract(*(np.divmod(each, codebook.shape[1]) for each in (first, second)))
    return np.sqrt(np.maximum(squares.min(1), 0)).mean(), (np.abs(apart).max(0) > 1).mean()


@click.command()
@click.option("--corpus", type=Path, required=True, help="A corpus directory.")
@click.option("--units", default=192, show_default=True)
@click.option("--articles", default=10_000, show_default=True)
@click.option("--dimensions", default=256, show_default=True)
@click.option("--peer", "peers", multiple=True, default=["somoclu", "minisom"], show_default=True)
def main(corpus: Path, units: int, articles: int, dimensions: int, peers: tuple[str, ...]) -> None:
    text, options = load_corpus(corpus), FocusingOptions(units=1, dimensions=dimensions)
    chosen = np.random.default_rng(0).permutation(len(text.ids))[:articles]
    document_map = build_map(text, find_terms(text, options.terms), options)
    vectors = document_map.vectors(document_map.histograms[chosen])
    print("| trainer | CPU s | quantisation error | topographic error |\n|---|---|---|---|")
    for name, train in trainers(peers):
        began = time.process_time()
        codebook = train(vectors, map_shape(units))
        seconds = time.process_time() - began
        quantisation, topographic = errors(vectors, codebook)
        print(f"| {name} | {seconds:.2f} | {quantisation:.4f} | {topographic:.2f} |", flush=True)


if __name__ == "__main__":
    main()
