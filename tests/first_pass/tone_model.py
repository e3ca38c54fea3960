"""Speech in which each letter is a tone, and a CTC model of it, shaped like icefall's Zipformer."""

import numpy as np
import torch
from first_pass.toy_speech import LETTERS

from onoma.first_pass.acoustic import fbank

LETTER_SECONDS = 0.16  # half tone and half silence


def _tone(token, seconds, rate):
    hertz = 700 * (np.exp((300 + 65 * token) / 1127) - 1)  # evenly spaced in mels, below 4 kHz
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def say(text, rate=16_000):
    """A full stop is a pause as long as a letter. Spaces end words."""
    samples = np.zeros((len(text), round(LETTER_SECONDS * rate)), np.float32)
    for row, letter in zip(samples, text.upper().replace(" ", "|"), strict=True):
        if letter != ".":
            tone = _tone(LETTERS.symbols.index(letter), LETTER_SECONDS / 2, rate)
            row[: len(tone)] = tone * np.hanning(len(tone)) ** 0.3
    return samples.ravel()


class Encoder(torch.nn.Module):
    def forward(self, features: torch.Tensor, lengths: torch.Tensor):
        energy = torch.nn.functional.avg_pool1d(features.exp().transpose(1, 2), 4).transpose(1, 2)
        return energy / (energy.norm(2, dim=2, keepdim=True) + 1), lengths // 4


class ToneModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder, match = Encoder(), torch.nn.Linear(80, len(LETTERS.symbols))
        tones = (_tone(token, 0.1, 16_000) for token in range(len(LETTERS.symbols)))
        shapes = torch.tensor(np.array([np.exp(fbank(tone)[5]) for tone in tones]))
        match.weight.data = 30 * shapes / shapes.norm(dim=1, keepdim=True)
        match.bias.data[:], match.weight.data[0], match.bias.data[0] = 0, 0, 15
        self.ctc_output = torch.nn.Sequential(match, torch.nn.LogSoftmax(dim=2))

    def forward(self, features: torch.Tensor, lengths: torch.Tensor):
        encoded, lengths = self.encoder(features, lengths)
        return self.ctc_output(encoded), lengths


def export_torchscript(path):
    torch.jit.script(ToneModel()).save(str(path))
    return str(path)


def export_onnx(path):
    legacy = {} if torch.__version__.startswith("1.") else {"dynamo": False}
    torch.onnx.export(
        ToneModel(),
        (torch.zeros(1, 100, 80), torch.tensor([100])),
        str(path),
        input_names=["x", "x_lens"],
        output_names=["log_probs", "log_probs_len"],
        dynamic_axes={"x": {0: "N", 1: "T"}, "x_lens": {0: "N"}},
        **legacy,
    )
    return str(path)
