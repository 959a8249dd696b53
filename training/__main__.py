"""Makes the shipped weights from the corpus, on a CPU: python -m training"""

import argparse
import os
import random
from collections import deque
from pathlib import Path

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

import torch

from erstwhile._extract.local.network import WEIGHTS
from erstwhile._extract.local.pieces import Vocabulary
from erstwhile._extract.local.rows import Row, message_row
from training import corpus
from training.base import Base
from training.encoders import Encoder
from training.export import export
from training.fit import fit
from training.meanings import meanings, topics_in
from training.network import Network
from training.recipes import FIRST_ROUND, RECIPES
from training.restore import restore

HERE = Path(__file__).parent


def samples(lives: list[corpus.Life], vocabulary: Vocabulary) -> list[Row]:
    texts = [turn.text for life in lives if not life.held_out for turn in life.turns]
    some = [vocabulary.ids(text) for text in random.Random(0).sample(texts, 160)]
    return [message_row(ids, (), [other[:16]]) for ids, other in zip(some[::2], some[1::2], strict=True)]


def train(name: str, rounds: int | None, work: Path, weights: Path, *, done: int) -> None:
    """The first `done` rounds are taken from what `weights` holds."""
    recipe = RECIPES[name]
    torch.manual_seed(0)
    base = Base(*recipe.base)
    entries, tokens = base.pruned(recipe.tokens)
    network, vocabulary = Network(Encoder(base, tokens, recipe.layers)), Vocabulary(entries)
    if done:
        restore(network, weights / f"{name}.onnx")
    earlier: list[corpus.Life] = []
    results: deque[dict[str, torch.Tensor]] = deque(maxlen=len(recipe.blend))
    for number, plan in enumerate(recipe.rounds[:rounds], 1):
        new, checkpoint = list(corpus.lives(plan.files)), work / f"{name}-{number}.pt"
        if number <= done:
            print(f"{name}: round {number} is in the shipped weights.")
        elif checkpoint.exists():
            print(f"{name}: round {number} is taken from {checkpoint}. Delete that to train it again.")
            network.load_state_dict(network.state_dict() | torch.load(checkpoint))
        else:
            print(f"{name}: round {number}", flush=True)
            chance = random.Random(number)
            epochs = [
                recipe.epoch(new, 1, chance) + recipe.epoch(earlier, plan.earlier_share, chance)
                for _ in range(plan.epochs)
            ]
            requests = [request for _ in epochs for request in plan.requests(chance)]
            topics = topics_in(earlier + new).union(*(request.topics for request in requests))
            meaning = meanings(topics, topics_in(corpus.lives(FIRST_ROUND.files)))
            fit(network, epochs, requests, vocabulary, meaning, plan, refining=number > 1)
            work.mkdir(parents=True, exist_ok=True)
            torch.save(dict(network.named_parameters()), checkpoint)
        earlier += new
        results.append({name: weight.detach().clone() for name, weight in network.named_parameters()})
    if rounds is None:
        shared = list(zip(recipe.blend, results, strict=True))
        mean = {name: sum(share * result[name] for share, result in shared) for name in results[0]}
        network.load_state_dict(network.state_dict() | mean)
    export(network, entries, samples(earlier, vocabulary), name, weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=RECIPES, help="make only this network")
    parser.add_argument("--rounds", type=int, help="stop after this many rounds")
    parser.add_argument("--done", type=int, default=0, help="take so many rounds from the weights that are there")
    parser.add_argument("--work", type=Path, default=HERE / "work", help="where each round's result is kept")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    for chosen in [arguments.only] if arguments.only else RECIPES:
        train(chosen, arguments.rounds, arguments.work, arguments.weights, done=arguments.done)
