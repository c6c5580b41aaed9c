"""The dimensions and output layouts of the note model, shared by training and inference.

The model is a decoder-only transformer with multi-query attention over a sliding window, rotary
embeddings of the step index and of musical time, RMS normalisation and squared-ReLU layers.
"""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.encoding import (
    BAR_TIME,
    DURATION_ANCHORS,
    FEATURE_INDEX,
    FEATURE_SIZES,
    MASKS,
    PITCH_ANCHORS,
    POSITION_ANCHORS,
)

HEAD_WIDTH = 64
ATTENTION_WINDOW = 64
ATTENTION_SCALE = 0.25
STEP_FREQUENCIES = 1000 ** -np.linspace(0, 1, HEAD_WIDTH // 4)
TIME_FREQUENCIES = 2 * np.pi / BAR_TIME * 2 ** (3 - np.arange(HEAD_WIDTH // 4) / 1.5)

#: The first row of the input embedding for each categorical feature. The mask bits follow them.
FEATURE_OFFSETS = np.cumsum([0, *FEATURE_SIZES])
EMBEDDING_SIZE = int(FEATURE_OFFSETS[-1]) + 12 * len(MASKS)
PITCH_COLUMNS, DURATION_COLUMNS, POSITION_COLUMNS, MASK_COLUMNS = (
    np.array([FEATURE_INDEX[name] for name in names])
    for names in (PITCH_ANCHORS, DURATION_ANCHORS, POSITION_ANCHORS, MASKS)
)

MAX_INTERVAL = 24
INTERVAL_COUNT = 2 * MAX_INTERVAL + 1
#: The pitch layer has a logit for each pitch token, for each interval from each anchor, for each
#: degree, for each interval above the root and the lowest note, and from each member of each mask.
PITCH_LAYOUT = (r.REST + 1, len(PITCH_ANCHORS) * INTERVAL_COUNT, 3 * 12, len(MASKS) * 12)
#: The duration layer has a logit for each spelling, each duration and each anchor.
DURATION_LAYOUT = (3, r.MAX_DURATION + 1, len(DURATION_ANCHORS))
#: The position layer has a logit for each position, each distance and each anchor, and then for
#: the end of the note and the end of the bar.
POSITION_LAYOUT = (r.MAX_POSITION + 1, r.MAX_POSITION + 1, len(POSITION_ANCHORS) + 2)
#: The chosen pitch is embedded as a token, a degree, an interval from the last pitch, and whether
#: it equals each anchor.
PITCH_EMBEDDING_OFFSETS = np.cumsum([0, r.REST + 1, 12, INTERVAL_COUNT, len(PITCH_ANCHORS)])
#: The chosen duration is embedded as a value, and as the ticks from its end to the end of the bar.
DURATION_EMBEDDING_OFFSETS = np.cumsum([0, r.MAX_DURATION + 1, r.MAX_POSITION + 2])
