"""A BERT sequence classifier, read with another repository's tokenizer."""

from collections.abc import Sequence

import numpy as np
import transformers

from radscore.annotators.srr_bert import SentenceLabels
from radscore.annotators.srr_bert.labels import LABEL_SETS, LabelSetName
from radscore.errors import WeightsError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.classifier import classify
from radscore.inference.devices import Placement
from radscore.inference.encoder import Encoder
from radscore.inference.linear import FastLinear
from radscore.inference.pretrained import load_config, load_tokenizer
from radscore.inference.tensors import Tensors

_MAX_TOKENS = 512


class Network:
    def __init__(
        self, weights: Checkpoint, tokenizer: Checkpoint, labels: LabelSetName, placement: Placement
    ) -> None:
        config = load_config(weights.path, transformers.BertConfig)
        tensors, width = Tensors.read_folder(weights.path), config.hidden_size
        weight, bias = tensors.linear("classifier", None, width)
        if len(weight) != (expected := len(LABEL_SETS[labels].names)):
            raise WeightsError(
                f"{weights.label} has {len(weight)} outputs, but the label set {labels} has {expected}. "
                "Name the model's own set as the option `labels`."
            )
        self._head = FastLinear(*tensors.linear("bert.pooler.dense", width, width)), FastLinear(weight, bias)
        self._encoder = Encoder(
            config,
            tensors.under("bert."),
            load_tokenizer(tokenizer.path, transformers.BertTokenizerFast),  # type: ignore[attr-defined]
            placement,
            max_length=min(_MAX_TOKENS, config.max_position_embeddings),
        )

    def label(self, texts: Sequence[str], *, truncate: bool, batch_size: int | None) -> list[SentenceLabels]:
        found = classify(self._encoder, *self._head, texts, truncate=truncate, batch_size=batch_size)
        return [SentenceLabels(np.flatnonzero(logits > 0).tolist(), long) for logits, long in found]
