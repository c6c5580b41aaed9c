"""The training loop."""

import time
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from model import NoteModel, compute_losses

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
type Batch = tuple[Tensor, ...]
_WARMUP_STEPS = 100
_REPORT_COUNT = 8


def train_model(
    model: NoteModel, batches: Iterable[Batch], validation: dict[str, list[Batch]], seconds: float
) -> None:
    """Train `model` on `batches` for `seconds`, and print its loss on each `validation` set."""
    matrices = [p for name, p in model.named_parameters() if name.startswith("blocks.")]
    others = [p for name, p in model.named_parameters() if not name.startswith("blocks.")]
    optimisers = [
        torch.optim.Muon(matrices, lr=2e-3, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=3e-3, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
    ]

    def measure_losses(batch: Batch) -> Tensor:
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            return compute_losses(model(*batch), batch[1])

    compiled_losses = torch.compile(measure_losses, disable=DEVICE == "cpu")
    start, report_count = 0.0, 0
    for step, batch in enumerate(batches):
        losses = compiled_losses(move_batch(batch))
        losses.sum().backward()
        start = start or time.monotonic()  # Compiling is not counted.
        progress = (time.monotonic() - start) / seconds
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        factor = min((step + 1) / _WARMUP_STEPS, 1, max(1.4 * (1 - progress), 0.01))
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group.setdefault("initial_lr", group["lr"]) * factor
            optimiser.step()
        model.zero_grad()
        if progress * _REPORT_COUNT >= report_count + 1:
            report_count += 1
            model.eval()
            with torch.no_grad():
                held_out = {
                    name: round(
                        np.mean([measure_losses(move_batch(b)).sum().item() for b in own]), 4
                    ).item()
                    for name, own in validation.items()
                }
            model.train()
            print(
                f"step {step}: {losses.detach().cpu().numpy().round(3)}, held out {held_out}",
                flush=True,
            )
        if progress >= 1:
            return


def move_batch(batch: Batch) -> Batch:
    """Copy `batch` to `DEVICE`."""
    return tuple(tensor.to(DEVICE, non_blocking=True) for tensor in batch)
