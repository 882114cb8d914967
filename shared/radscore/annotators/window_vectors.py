"""One vector for a text that may have taken several windows."""

from collections.abc import Sequence

import numpy as np

from radscore.inference.windows import Windows


def by_text(rows: np.ndarray, texts: Sequence[Windows]) -> list[np.ndarray]:
    """From one row a window of all the texts, to each text's rows."""
    ends = np.cumsum([len(text.sequences) for text in texts]).tolist()
    return [rows[end - len(text.sequences) : end] for text, end in zip(texts, ends, strict=True)]


def mean_by_tokens(rows: np.ndarray, text: Windows) -> np.ndarray:
    if len(rows) == 1:
        return rows[0]
    return np.average(rows, 0, list(map(len, text.sequences))).astype(np.float32)
