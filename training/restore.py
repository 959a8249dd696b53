"""Reads shipped weights back into a network, so that a further round needs none of the earlier rounds' files."""

from pathlib import Path

import onnx
import torch
from onnx.numpy_helper import to_array

from training.network import Network

_PREFIX = "network."


@torch.no_grad()
def restore(network: Network, path: Path) -> None:
    """Undoes `export`, all but its rounding."""
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(to_array(tensor)) for tensor in graph.initializer}
    state = {name.removeprefix(_PREFIX).replace(".linear.", "."): value for name, value in stored.items()}
    for node in (node for node in graph.node if node.op_type == "MatMulInteger"):
        layer, matrix = ".".join(node.name.split("/")[2:-2]), node.input[1].removesuffix("_quantized")
        levelled = (stored[node.input[1]].float() - stored[f"{matrix}_zero_point"]) * stored[f"{matrix}_scale"]
        state[f"{layer}.weight"] = levelled.T * state[f"{layer}.shrink"]
    own = network.state_dict()
    if missing := [name for name, _ in network.named_parameters() if name not in state]:
        raise ValueError(f"{path} was made by another recipe: it has no {missing[0]}.")
    network.load_state_dict({name: state.get(name, value) for name, value in own.items()})
