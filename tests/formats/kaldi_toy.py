"""A Kaldi system small enough to work by hand, and calls of Kaldi's programs."""

import shutil
import subprocess

import pytest

WORDS = ["<eps>", "A", "AB", "BA", "B", "#0"]
PHONES = ["<eps>", "SIL", "a_B", "a_E", "a_S", "b_B", "b_E", "b_S"]
LEXICON = {"<eps>": "SIL", "A": "a_S", "AB": "a_B b_E", "BA": "b_B a_E", "B": "b_S"}
# A chain model's topology: one state a phone.
TOPOLOGY = """<Topology> <TopologyEntry> <ForPhones> 1 2 3 4 5 6 7 </ForPhones>
<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State>
<State> 1 </State> </TopologyEntry> </Topology>
"""
MODEL = (
    f"<TransitionModel> {TOPOLOGY} <Tuples> 7\n"
    + "".join(f"{phone} 0 {2 * phone - 2} {2 * phone - 1}\n" for phone in range(1, 8))
    + f"</Tuples> <LogProbs> [ 0 {'-0.69 ' * 14}] </LogProbs> </TransitionModel>\n"
)


def frames(phone, count):
    """A phone's transition ids, with the self-loops last as Kaldi orders them."""
    number = PHONES.index(phone)
    return [2 * number] + [2 * number - 1] * (count - 1)


def _string(ids):
    return "_".join(map(str, ids))


# Silence 0-2, then AB 2-7 or A 2-5 and B 5-7, then silence 7-8. No label is on its frames.
_AB = frames("a_B", 3) + frames("b_E", 2)
LATTICE = f"""u1
0 1 0 1,10,{_string(frames("SIL", 1))}
1 2 2 2,20,{_string([1, *_AB[:2]])}
1 3 1 3,5,{_string([1, *frames("a_S", 3), *frames("b_S", 2)])}
2 4 0 0,0,{_string(_AB[2:])}
3 4 4 1,5,
4 0.5,0,{_string(frames("SIL", 1))}

"""


def write_table(path, symbols):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{symbol} {number}\n" for number, symbol in enumerate(symbols)))


def write_system(root, lattices=LATTICE):
    """Lay out exp/final.mdl, exp/graph and exp/decode/lat.1, and return the last."""
    graph, decode = root / "exp" / "graph", root / "exp" / "decode"
    write_table(graph / "words.txt", WORDS)
    write_table(graph / "phones.txt", PHONES)
    (graph / "phones").mkdir()
    lexicon = "".join(f"{word} {word} {phones}\n" for word, phones in LEXICON.items())
    (graph / "phones" / "align_lexicon.txt").write_text(lexicon)
    (root / "exp" / "final.mdl").write_text(MODEL)
    decode.mkdir()
    (decode / "lat.1").write_text(lattices)
    return decode / "lat.1"


def drop_positions(graph):
    """Rename the phones so that only the lexicon tells where words end."""
    for path in (graph / "phones.txt", graph / "phones" / "align_lexicon.txt"):
        path.write_text(path.read_text().replace("_", ""))


def kaldi(command, directory=None):
    """Run a pipeline of Kaldi's programs and return what it printed."""
    if not shutil.which("lattice-copy"):
        pytest.skip("Kaldi's programs are not on PATH")
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command], cwd=directory, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()
