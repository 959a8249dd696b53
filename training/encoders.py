"""BERT's and DeBERTa's encoders, written out so that they take any attention mask and any positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.base import Base

DROPOUT = 0.1
_FARTHEST = 48
"""DeBERTa goes by the distance between two tokens. Distances beyond this count as equal."""
_MASKED = -1e4


class Tokens(nn.Module):
    """A table of one byte for three numbers. It is not trained, so that words the corpus lacks keep their places."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        centre = table.mean(0)
        spread = (table - centre).std(1, keepdim=True)
        triples = ((table - centre) / spread).reshape(-1, 3)
        typical = _typical(triples)
        codes = torch.cat([torch.cdist(some, typical).argmin(1) for some in triples.split(4096)])
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread.half())
        self.register_buffer("typical", typical)
        self.register_buffer("codes", codes.view(len(table), -1).to(torch.uint8))

    def forward(self, ids: Tensor) -> Tensor:
        return self.typical[self.codes[ids].long()].flatten(-2) * self.spread[ids].float() + self.centre


def _typical(triples: Tensor) -> Tensor:
    """The 256 that stand in best for all, by k-means."""
    some = triples[torch.randperm(len(triples), generator=torch.Generator().manual_seed(0))[:60_000]]
    typical = some[:256] * 1.3
    for _ in range(40):
        nearest = torch.cdist(some, typical).argmin(1)
        typical = typical.index_add(0, nearest, some) / (nearest.bincount(minlength=256) + 1)[:, None]
    return typical


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], config: dict) -> None:
        super().__init__()
        self.heads, self.size = config["num_attention_heads"], config["hidden_size"] // config["num_attention_heads"]
        self.qkv = _linear(weights, *(f"attention.self.{name}" for name in ("query", "key", "value")))
        self.mix = _linear(weights, "attention.output.dense")
        self.up, self.down = _linear(weights, "intermediate.dense"), _linear(weights, "output.dense")
        self.mixed = _norm(weights, "attention.output.LayerNorm", config)
        self.done = _norm(weights, "output.LayerNorm", config)
        self.by_distance: Tensor | None = None

    def forward(self, states: Tensor, mask: Tensor, distances: Tensor | None, table: Tensor | None) -> Tensor:
        split = self.qkv(states).view(states.shape[0], -1, 3 * self.heads, self.size).transpose(1, 2)
        query, key, value = split.split(self.heads, 1)
        scores, scale = query @ key.transpose(2, 3), self.size**-0.5
        if distances is not None:
            asking, offering = (
                self.projected(table) if self.by_distance is None else self.by_distance.float()
            ).unbind()
            scores = scores + (query @ offering).gather(3, distances)
            scores = scores + (key @ asking).gather(3, distances.transpose(2, 3)).transpose(2, 3)
            scale *= 3**-0.5
        attended = ((scores * scale + mask).softmax(3) @ value).transpose(1, 2)
        states = self.mixed(states + self.mix(attended.reshape(states.shape[0], -1, self.heads * self.size)))
        return self.done(states + self.down(functional.gelu(self.up(states))))

    def projected(self, table: Tensor) -> Tensor:
        """Each distance as a query and as a key."""
        width = 2 * self.heads * self.size
        both = functional.linear(table, self.qkv.weight[:width], self.qkv.bias[:width])
        return both.view(-1, 2, self.heads, self.size).permute(1, 2, 3, 0)


class Encoder(nn.Module):
    """Gives each token's state before the first layer, half way, and after the last."""

    def __init__(self, base: Base, tokens: Tensor, layers: int = 12) -> None:
        super().__init__()
        config, weights = base.config, base.weights
        self.tokens = Tokens(tokens)
        part = weights.get("embeddings.token_type_embeddings.weight", torch.zeros(1, config["hidden_size"]))[:1]
        self.parts = nn.Embedding.from_pretrained(part.repeat(3, 1), freeze=False)
        self.norm = _norm(weights, "embeddings.LayerNorm", config)
        self.layers = nn.ModuleList(Layer(_under(weights, f"encoder.layer.{n}."), config) for n in range(layers))
        places, distances = weights.get("embeddings.position_embeddings.weight"), None
        if places is None:
            distances = _norm(weights, "encoder.LayerNorm", config)(weights["encoder.rel_embeddings.weight"]).detach()
            distances = distances[256 - _FARTHEST : 256 + _FARTHEST]
        self.register_buffer("places", None if places is None else places[-512:][:256])
        self.register_buffer("distances", distances)

    def forward(self, ids: Tensor, parts: Tensor, positions: Tensor, visible: Tensor) -> list[Tensor]:
        states, distances = self.tokens(ids) + self.parts(parts), None
        if self.places is not None:
            states = states + self.places[positions]
        else:
            apart = (positions[:, :, None] - positions[:, None, :]).clamp(-_FARTHEST, _FARTHEST - 1) + _FARTHEST
            distances = apart[:, None].expand(-1, self.layers[0].heads, -1, -1)
        precision = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        mask = ((~visible[:, None]).float() * _MASKED).to(precision)
        found = [functional.dropout(self.norm(states), DROPOUT, self.training)]
        for layer in self.layers:
            found.append(layer(found[-1], mask, distances, self.distances))
        return [found[0], found[len(self.layers) // 2], found[-1]]

    def freeze(self, layers: int) -> None:
        """With these, all that comes before them, so that no gradient has to pass through."""
        self.requires_grad_(not layers)
        self.layers[layers:].requires_grad_()

    def fix_distances(self) -> None:
        """For export: once training is over, each layer's view of the distances is a constant."""
        for layer in self.layers if self.distances is not None else ():
            layer.by_distance = layer.projected(self.distances).detach().contiguous().half()


def _under(weights: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _linear(weights: dict[str, Tensor], *names: str) -> nn.Linear:
    weight, bias = (torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear


def _norm(weights: dict[str, Tensor], name: str, config: dict) -> nn.LayerNorm:
    norm = nn.LayerNorm(config["hidden_size"], config["layer_norm_eps"])
    norm.load_state_dict(_under(weights, f"{name}."))
    return norm
