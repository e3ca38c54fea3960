"""A CTC decoding script in icefall's manner, with names recovered from its k2 lattices.

The lines marked `# onoma` are all that your own script needs. The model is a Zipformer's
TorchScript export, and the cuts are a lhotse manifest with a supervision each.
"""

import argparse
from pathlib import Path

import k2
import torch
from lhotse import CutSet, Fbank, FbankConfig
from lhotse.dataset import K2SpeechRecognitionDataset, OnTheFlyFeatures

from onoma.first_pass.graph import load_graph
from onoma.hook import NameRecovery, Saver  # onoma
from onoma_kws.formats.lang_dir import LangDir

HLG_SCALE, BATCH_SIZE = 0.6, 16


def decode_batches(model_path, lang_dir, cuts_path):
    """Yield each batch's lattices, cuts and CTC output, as `decode_one_batch` has them."""
    model = torch.jit.load(str(model_path), map_location="cpu").eval()
    graph = load_graph(LangDir(lang_dir), HLG_SCALE)
    features = OnTheFlyFeatures(Fbank(FbankConfig(num_mel_bins=80)))
    dataset = K2SpeechRecognitionDataset(input_strategy=features, return_cuts=True)
    cuts = list(CutSet.from_file(cuts_path))
    for first in range(0, len(cuts), BATCH_SIZE):
        batch = dataset[CutSet.from_cuts(cuts[first : first + BATCH_SIZE])]
        supervisions = batch["supervisions"]
        encoded, lengths = model.encoder(batch["inputs"], supervisions["num_frames"])
        ctc_output = model.ctc_output(encoded)
        spans = torch.stack([supervisions["sequence_idx"], 0 * lengths, lengths], dim=1).int()
        lattice = k2.intersect_dense_pruned(
            graph,
            k2.DenseFsaVec(ctc_output, spans),
            search_beam=20,
            output_beam=8,
            min_active_states=30,
            max_active_states=10_000,
        )
        yield lattice, supervisions["cut"], ctc_output


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nn-model", type=Path, required=True)
    parser.add_argument("--lang-dir", type=Path, required=True)
    parser.add_argument("--cuts", type=Path, required=True)
    parser.add_argument("--names", type=Path, help="a list of names")
    parser.add_argument("--model", type=Path, help="from `onoma train`")
    parser.add_argument("--save", type=Path, help="only write a decode directory there")
    args = parser.parse_args()
    batches = decode_batches(args.nn_model, args.lang_dir, args.cuts)

    if args.save:
        saver = Saver(args.lang_dir, args.save)  # onoma
        for lattice, cuts, ctc_output in batches:
            saver.add(lattice, cuts, ctc_output)  # onoma
        saver.close()  # onoma
        return

    recovery = NameRecovery(args.lang_dir, model=args.model, names=args.names)  # onoma
    for lattice, cuts, ctc_output in batches:
        recovery.add(lattice, cuts, ctc_output)  # onoma
    for setting, results in recovery.results().items():  # onoma
        for cut_id, _reference, hypothesis in sorted(results):
            print(setting, cut_id, *hypothesis)


if __name__ == "__main__":
    main()
