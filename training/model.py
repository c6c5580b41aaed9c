"""The note model in PyTorch. `contrafact.methods.layers.network` is its Numba counterpart."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from contrafact.methods.layers import architecture as a
from contrafact.methods.layers import records as r
from contrafact.methods.layers.encoding import FEATURE_INDEX, FEATURE_SIZES
from contrafact.methods.layers.profiles import PROFILE_SIZE

from windows import DURATION, PITCH, POSITION, PROFILE, SPELLING, WINDOW

_MASKED = -1e4


def normalise(hidden: Tensor) -> Tensor:
    """Scale the last axis of `hidden` to a root mean square of 1."""
    return functional.rms_norm(hidden, hidden.shape[-1:], eps=1e-6)


def rotate(vectors: Tensor, angles: Tensor) -> Tensor:
    """Rotate the pairs (i, i + half) of the last axis of `vectors` by `angles`."""
    (first, second), cos, sin = vectors.chunk(2, -1), angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


def embed(table: Tensor, indices: Tensor) -> Tensor:
    """Sum the rows of `table` at the non-negative `indices`, as a product for a fast gradient."""
    size = -(-(len(table) + 1) // 64) * 64
    dtype = torch.bfloat16 if table.is_cuda else table.dtype
    multi_hot = torch.zeros(*indices.shape[:-1], size, dtype=dtype, device=table.device)
    multi_hot.scatter_(-1, torch.where(indices >= 0, indices, size - 1), 1.0)
    return (multi_hot @ functional.pad(table, (0, 0, 0, size - len(table)))).float()


def create_linear(input_size: int, output_size: int, *, is_zero: bool = False) -> nn.Linear:
    """Return a layer with no bias, and `output_size` padded to a multiple of 32."""
    layer = nn.Linear(input_size, -(-output_size // 32) * 32, bias=False)
    if is_zero:
        nn.init.zeros_(layer.weight)
    return layer


class FeedForward(nn.Module):
    """A residual squared-ReLU layer."""

    def __init__(self, width: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.expand = create_linear(width, inner_width)
        self.contract = create_linear(inner_width, width, is_zero=True)
        self.dropout = nn.Dropout(dropout)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.dropout(self.contract(self.expand(normalise(hidden)).relu().square()))


class Block(nn.Module):
    """Multi-query attention and a feed-forward layer."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.project = create_linear(width, width + 2 * a.HEAD_WIDTH)
        self.merge = create_linear(width, width, is_zero=True)
        self.feed_forward = FeedForward(width, 4 * width, dropout)
        self.dropout = nn.Dropout(dropout)

    def forward(self, hidden: Tensor, angles: Tensor, mask: Tensor) -> Tensor:
        heads = self.project(normalise(hidden)).unflatten(-1, (-1, a.HEAD_WIDTH)).transpose(1, 2)
        rotated = rotate(normalise(heads[:, :-1].float()), angles).to(heads.dtype)
        query = rotated[:, :-1]
        key, value = (x.expand_as(query).contiguous() for x in (rotated[:, -1:], heads[:, -1:]))
        attended = functional.scaled_dot_product_attention(
            query, key, value, mask, scale=a.ATTENTION_SCALE
        )
        return self.feed_forward(
            hidden + self.dropout(self.merge(attended.transpose(1, 2).flatten(2)))
        )


class NoteModel(nn.Module):
    """Predicts the pitch, spelling, duration and next position of each step."""

    def __init__(self, width: int, layer_count: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.08 * torch.randn(a.EMBEDDING_SIZE, width))
        self.profile = create_linear(PROFILE_SIZE, width)
        self.blocks = nn.ModuleList(Block(width, dropout) for _ in range(layer_count))
        self.pitch_output = create_linear(width, sum(a.PITCH_LAYOUT), is_zero=True)
        self.pitch_embedding = nn.Parameter(0.3 * torch.randn(a.PITCH_EMBEDDING_OFFSETS[-1], width))
        self.duration_layer = FeedForward(width, width, 0.0)
        self.duration_output = create_linear(width, sum(a.DURATION_LAYOUT), is_zero=True)
        self.duration_embedding = nn.Parameter(
            0.3 * torch.randn(a.DURATION_EMBEDDING_OFFSETS[-1], width)
        )
        self.position_layer = FeedForward(width, width, 0.0)
        self.position_output = create_linear(width, sum(a.POSITION_LAYOUT), is_zero=True)
        constants = {
            "offsets": a.FEATURE_OFFSETS,
            "step_frequencies": a.STEP_FREQUENCIES.astype(np.float32),
            "time_frequencies": a.TIME_FREQUENCIES.astype(np.float32),
            "pitch_columns": a.PITCH_COLUMNS,
            "duration_columns": a.DURATION_COLUMNS,
            "position_columns": a.POSITION_COLUMNS,
            "mask_columns": a.MASK_COLUMNS,
            "pitch_offsets": a.PITCH_EMBEDDING_OFFSETS,
            "duration_offsets": a.DURATION_EMBEDDING_OFFSETS,
            "numbers": np.arange(1024),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    def forward(self, features: Tensor, labels: Tensor, profiles: Tensor) -> list[Tensor]:
        """Return the logits of the four targets at each step, given the earlier targets."""
        features, labels = features.long(), labels.long()
        bits = features[..., self.mask_columns, None].clamp(min=0) >> self.numbers[:12] & 1
        hidden = normalise(self._compute_hidden(features, labels, profiles, bits))
        pitch, duration = labels[..., PITCH, None], labels[..., DURATION, None].clamp(min=0)
        pitch_logits = self._compute_pitch_logits(hidden, features, bits)

        last, anchors = _get(features, "last_pitch"), features[..., self.pitch_columns]
        is_note = (pitch >= 0) & (pitch < r.REST)
        interval = (pitch - last).clamp(-a.MAX_INTERVAL, a.MAX_INTERVAL) + a.MAX_INTERVAL
        indices = [
            pitch,
            torch.where(
                is_note, self.pitch_offsets[1] + (pitch - _get(features, "tonic")) % 12, -1
            ),
            torch.where(is_note & (last >= 0), self.pitch_offsets[2] + interval, -1),
            torch.where(
                anchors == pitch, self.pitch_offsets[3] + self.numbers[: anchors.shape[-1]], -1
            ),
        ]
        hidden = self.duration_layer(hidden + embed(self.pitch_embedding, torch.cat(indices, -1)))
        spelling_logits, duration_logits, flags = _split(
            self.duration_output, hidden, a.DURATION_LAYOUT
        )
        duration_logits = self._add_flags(
            duration_logits, flags, features[..., self.duration_columns]
        )

        position, end = _get(features, "position"), _get(features, "end")
        remainder = (end - position - duration).clamp(-1, r.MAX_POSITION) + 1
        indices = [duration, self.duration_offsets[1] + remainder]
        hidden = self.position_layer(
            hidden + embed(self.duration_embedding, torch.cat(indices, -1))
        )
        absolute, relative, flags = _split(self.position_output, hidden, a.POSITION_LAYOUT)
        positions = self.numbers[: r.MAX_POSITION + 1]
        anchors = [
            features[..., self.position_columns],
            torch.minimum(position + duration, end),
            end,
        ]
        position_logits = absolute + relative.gather(
            -1, (positions - position).clamp(0, r.MAX_POSITION)
        )
        position_logits = self._add_flags(position_logits, flags, torch.cat(anchors, -1))
        return [
            pitch_logits,
            spelling_logits,
            duration_logits.masked_fill(self.numbers[: r.MAX_DURATION + 1] == 0, _MASKED),
            position_logits.masked_fill(
                (positions < position + ~is_note) | (positions > end), _MASKED
            ),
        ]

    def _compute_hidden(
        self, features: Tensor, labels: Tensor, profiles: Tensor, bits: Tensor
    ) -> Tensor:
        values, bits = features[..., : len(FEATURE_SIZES)], bits.flatten(2)
        indices = [
            torch.where(values >= 0, values + self.offsets[:-1], -1),
            torch.where(bits > 0, self.offsets[-1] + self.numbers[: bits.shape[-1]], -1),
        ]
        owner = (labels[..., PROFILE, None] == self.numbers[: profiles.shape[1]]).float()
        hidden = embed(self.embedding, torch.cat(indices, -1)) + owner @ self.profile(profiles)
        steps, window = self.numbers[: features.shape[1], None], labels[..., WINDOW]
        step_angles = (steps * self.step_frequencies).expand(len(features), -1, -1)
        angles = torch.cat([step_angles, _get(features, "time") * self.time_frequencies], -1)
        distance = steps - steps.T
        mask = (
            (window[:, :, None] == window[:, None])
            & (distance >= 0)
            & (distance < a.ATTENTION_WINDOW)
        )
        for block in self.blocks:
            hidden = block(hidden, angles[:, None], mask[:, None])
        return hidden

    def _compute_pitch_logits(self, hidden: Tensor, features: Tensor, bits: Tensor) -> Tensor:
        tokens, intervals, degrees, members = _split(self.pitch_output, hidden, a.PITCH_LAYOUT)
        pitches, classes = self.numbers[: r.REST], self.numbers[:12]
        anchors = features[..., self.pitch_columns, None]
        index = (pitches - anchors).clamp(-a.MAX_INTERVAL, a.MAX_INTERVAL) + a.MAX_INTERVAL
        logits = (
            intervals.unflatten(-1, (-1, a.INTERVAL_COUNT)).gather(-1, index) * (anchors >= 0)
        ).sum(-2)
        root, low = _get(features, "root"), _get(features, "low_degree")
        origins = torch.cat([torch.zeros_like(root), root, low], -1)[..., None]
        by_degree = (
            degrees.unflatten(-1, (3, 12)).gather(-1, (classes - origins) % 12) * (origins >= 0)
        ).sum(-2)
        members = members.unflatten(-1, (-1, 12))
        for distance in range(12):
            by_degree = by_degree + (members[..., distance, None] * bits).sum(-2).roll(distance, -1)
        logits = logits + by_degree.gather(-1, (pitches - _get(features, "tonic")) % 12)
        direction = 2 * _get(features, "is_ascending") - 1
        is_illegal = (_get(features, "rank") > 0) & (
            direction * (pitches - _get(features, "last_pitch")) <= 0
        )
        is_illegal = torch.cat([is_illegal, _get(features, "is_first_step") != 1], -1)
        return (tokens + functional.pad(logits, (0, 1))).masked_fill(is_illegal, _MASKED)

    def _add_flags(self, logits: Tensor, flags: Tensor, anchors: Tensor) -> Tensor:
        for index in range(anchors.shape[-1]):
            is_anchor = self.numbers[: logits.shape[-1]] == anchors[..., index, None]
            logits = logits + flags[..., index, None] * is_anchor
        return logits


def export_weights(model: NoteModel) -> dict[str, np.ndarray]:
    """Return the float16 matrices of `model`, by the fields of `layers.network.Weights`."""
    matrices = {
        name: getattr(model, name)
        for name in ("embedding", "pitch_embedding", "duration_embedding")
    }
    for name in ("profile", "pitch_output", "duration_output", "position_output"):
        matrices[name] = getattr(model, name).weight.T
    for name in ("project", "merge"):
        matrices[name] = torch.stack([getattr(block, name).weight.T for block in model.blocks])
    for name in ("expand", "contract"):
        matrices[name] = torch.stack([getattr(b.feed_forward, name).weight.T for b in model.blocks])
        matrices[f"duration_{name}"] = getattr(model.duration_layer, name).weight.T
        matrices[f"position_{name}"] = getattr(model.position_layer, name).weight.T
    return {
        name: value.detach().half().contiguous().cpu().numpy() for name, value in matrices.items()
    }


def compute_losses(all_logits: list[Tensor], labels: Tensor) -> Tensor:
    """Return the nats per note of each target."""
    losses = [
        functional.cross_entropy(
            logits.flatten(0, 1),
            labels[..., column].flatten().long(),
            ignore_index=-1,
            reduction="sum",
        )
        for logits, column in zip(all_logits, (PITCH, SPELLING, DURATION, POSITION), strict=True)
    ]
    return torch.stack(losses) / (labels[..., DURATION] >= 0).sum()


def _get(features: Tensor, name: str) -> Tensor:
    return features[..., FEATURE_INDEX[name], None]


def _split(layer: nn.Linear, hidden: Tensor, layout: tuple[int, ...]) -> tuple[Tensor, ...]:
    return layer(normalise(hidden))[..., : sum(layout)].float().split(layout, -1)
