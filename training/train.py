"""Train the note model of `layers` on a corpus, and write its weights."""

import argparse
import os
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from corpus import analyse_corpus, get_sampling_weight
from model import NoteModel, export_weights
from optimisation import DEVICE, train_model
from windows import WindowDataset

_HELD_OUT_STRIDE = 100


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_directory", type=Path)
    parser.add_argument("output_path", type=Path, help="an .npz file")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--width", type=int, default=192, help="a multiple of 64")
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--dropout", type=float, default=0.0)
    parser.add_argument("--batch-size", type=int, default=96 if DEVICE == "cuda" else 8)
    arguments = parser.parse_args()

    sources, passages = analyse_corpus(arguments.corpus_directory)
    weights = np.array([*map(get_sampling_weight, sources, passages, strict=True)])
    held_out = WindowDataset(
        passages[::_HELD_OUT_STRIDE], weights[::_HELD_OUT_STRIDE], arguments.batch_size, seed=0
    )
    validation = {
        "corpus": list(islice(held_out, 2))
    }  # This also compiles the kernels for workers.
    indices = [index for index in range(len(passages)) if index % _HELD_OUT_STRIDE]
    dataset = WindowDataset(
        [passages[i] for i in indices], weights[indices], arguments.batch_size, seed=1
    )
    batches = DataLoader(
        dataset,
        batch_size=None,
        num_workers=max((os.process_cpu_count() or 1) - 1, 1),
        pin_memory=DEVICE == "cuda",
        multiprocessing_context="fork",
    )
    torch.manual_seed(0)
    model = NoteModel(arguments.width, arguments.layers, arguments.dropout).to(DEVICE)
    train_model(model, batches, validation, arguments.seconds)
    np.savez(arguments.output_path, **export_weights(model))


if __name__ == "__main__":
    main()
