"""Back-off n-gram models over integer ids, in arrays that numba kernels can query."""

from onoma_kws.ngram.arpa import read_arpa, write_arpa
from onoma_kws.ngram.kneser_ney import estimate
from onoma_kws.ngram.model import BEGIN, END, UNKNOWN, NgramModel
from onoma_kws.ngram.trie import ROOT, NgramTrie, step

__all__ = [
    "BEGIN",
    "END",
    "ROOT",
    "UNKNOWN",
    "NgramModel",
    "NgramTrie",
    "estimate",
    "read_arpa",
    "step",
    "write_arpa",
]
