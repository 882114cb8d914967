"""The small network that each of RadGraph's three heads is."""

import torch

from radscore.inference.linear import FastLinear
from radscore.inference.tensors import Tensors


class FeedForward:
    """ReLU layers and a linear output. The caller applies the first layer, in whatever parts are cheapest."""

    def __init__(
        self,
        layers: Tensors,
        output: tuple[Tensors, str, int],
        depth: int,
        inputs: int,
        device: torch.device,
    ) -> None:
        self.weight, self.bias = (tensor.to(device) for tensor in layers.linear("0", None, inputs))
        self._rest = []
        weight = self.weight
        for index in range(1, depth + 1):
            tensors, name, size = output if index == depth else (layers, str(index), None)
            weight, bias = tensors.linear(name, size, len(weight))
            self._rest.append(FastLinear(weight.to(device), bias.to(device)))

    def finish(self, first_layer: torch.Tensor) -> torch.Tensor:
        """The scores, from the first layer's output, which is overwritten."""
        for layer in self._rest:
            first_layer = layer(first_layer.relu_())
        return first_layer


def best_label(scores: torch.Tensor) -> torch.Tensor:
    """-1 where no label beats the null label, whose score is 0."""
    best, label = scores.max(dim=-1)
    return torch.where(best > 0, label, -1)


def rows_at_once(device: torch.device) -> int:
    """Spans or pairs. Pairs grow with the square of a report's entities; memory must not."""
    return 1024 if device.type == "cpu" else 32768
