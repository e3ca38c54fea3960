"""Run one of icefall's decoding scripts with stored posteriors in place of a trained Zipformer.

Usage: python -m recipes.icefall.stored_model POSTERIORS SCRIPT [the script's options]

POSTERIORS has a file CUT.npy for each cut: log probabilities [frame, token] at 80 ms. Only the
network is replaced. The data loader, the searches, the graphs and the scoring are icefall's.
"""

import importlib
import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

SUBSAMPLING = 8  # 10 ms frames of features to a frame of posteriors


class Predictor(nn.Module):
    """A transducer's prediction network that has no opinion."""

    blank_id, context_size = 0, 2

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.vocab_size = vocab_size

    def forward(self, tokens: Tensor, need_pad: bool = True) -> Tensor:
        return torch.zeros(len(tokens), 1, 1)


class Joiner(nn.Module):
    """Gives the second half of the encoder's output, which has the transducer's scores."""

    def __init__(self) -> None:
        super().__init__()
        self.decoder_proj = nn.Identity()

    def encoder_proj(self, encoded: Tensor) -> Tensor:
        return encoded.chunk(2, dim=-1)[1]

    def forward(self, encoded: Tensor, predicted: Tensor, project_input: bool = True) -> Tensor:
        return (self.encoder_proj(encoded) if project_input else encoded) + predicted


def as_transducer(log_probs: Tensor) -> Tensor:
    """CTC may hold a token for several frames. A transducer gives it once, and then the blank."""
    probs = log_probs.exp()
    probs[1:] = probs[1:] * (1 - probs[:-1])
    probs[:, 0] = 1 - probs[:, 1:].sum(dim=1)
    return probs.clamp(min=1e-10).log()


class StoredModel(nn.Module):
    """Has the interface of icefall's `AsrModel`. Set `cuts` before each batch."""

    def __init__(self, posteriors: Path, vocab_size: int) -> None:
        super().__init__()
        self.posteriors, self.cuts = posteriors, []
        self.decoder, self.joiner = Predictor(vocab_size), Joiner()
        self.unused = nn.Parameter(torch.zeros(1))  # icefall finds the device by a parameter

    def forward_encoder(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        rows = []
        for cut in self.cuts:
            stored = torch.from_numpy(np.load(self.posteriors / f"{cut.id}.npy"))
            log_probs = stored.float().log_softmax(dim=1)
            rows.append(torch.cat([log_probs, as_transducer(log_probs)], dim=1))
        return nn.utils.rnn.pad_sequence(rows, batch_first=True), torch.tensor(list(map(len, rows)))

    def ctc_output(self, encoded: Tensor) -> Tensor:
        return encoded.chunk(2, dim=-1)[0].log_softmax(dim=-1)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    posteriors, path = map(Path, sys.argv[1:3])
    sys.argv = [*sys.argv[2:], "--avg", "1", "--use-averaged-model", "0"]
    sys.path.insert(0, str(path.parent))  # as `python SCRIPT` would
    script = importlib.import_module(path.stem)
    decode_one_batch = script.decode_one_batch

    def get_model(params):
        params.subsampling_factor = SUBSAMPLING
        return StoredModel(posteriors, params.vocab_size)

    def decode_with_cuts(*, model, batch, **others):
        model.cuts = batch["supervisions"]["cut"]
        return decode_one_batch(model=model, batch=batch, **others)

    script.get_model, script.decode_one_batch = get_model, decode_with_cuts
    script.load_checkpoint = lambda *_: None
    script.main()


if __name__ == "__main__":
    main()
