"""The training loop."""

import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from erstwhile._extract.local.pieces import Vocabulary
from training.corpus import Life
from training.lessons import Strangers, lessons
from training.losses import Needs, losses, total
from training.needs import Request
from training.network import Network
from training.recipes import Round
from training.replay import Replay

_MESSAGES_PER_STEP = 20
_TOPICS_PER_STEP = 8
_RIVAL_TOPICS = 256
_HEAD_RATE = 6e-4
_WARM_UP = 0.05


def fit(
    network: Network,
    epochs: Sequence[Sequence[Life]],
    requests: Sequence[Request],
    vocabulary: Vocabulary,
    meaning: Mapping[str, Tensor],
    plan: Round,
    *,
    refining: bool,
) -> None:
    """`refining` adds what only pays once the network has learned the task: replay, and pairs from other lives."""
    chance = random.Random(0)
    steps = [_steps(lives, chance) for lives in epochs]
    questions = sorted({turn.question for life in epochs[0] for turn in life.turns})
    replay = Replay() if refining else None
    strangers = Strangers([life for lives in epochs for life in lives], meaning) if refining else None
    count = sum(map(len, steps))
    network.encoder.freeze(plan.frozen_layers)
    slow = [weight for weight in network.encoder.layers.parameters() if weight.requires_grad]
    fast = [weight for weight in network.parameters() if weight.requires_grad and all(weight is not w for w in slow)]
    groups = [{"params": slow, "lr": plan.rate}, {"params": fast, "lr": _HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * count), (count - step) / ((1 - _WARM_UP) * count))
    )
    topics, started = sorted(meaning), time.monotonic()
    told = [marked.topic for life in epochs[0] for turn in life.turns for marked in turn.statements]
    shuffled = chance.sample(requests, len(requests))
    batches = (shuffled[step::count] for step in range(count))
    for epoch, some in enumerate(steps, 1):
        network.train()
        sums: Counter[str] = Counter()
        for step in some:
            asked = [(_reworded(topic, chance), topic) for topic in chance.sample(topics, _TOPICS_PER_STEP)]
            taught = [lessons(life, vocabulary, meaning, questions, strangers, chance) for life in step]
            needs = Needs(next(batches), chance.choices(told, k=_RIVAL_TOPICS))
            found = losses(network, taught, asked, needs, vocabulary, meaning, replay)
            total(found).backward()
            torch.nn.utils.clip_grad_norm_(slow + fast, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            sums.update({name: loss.item() / len(some) for name, loss in found.items()})
        report = " ".join(f"{name} {loss:.3f}" for name, loss in sums.items())
        print(f"Epoch {epoch}, {(time.monotonic() - started) / 60:.1f} min: {report}", flush=True)
    network.eval()


def _steps(lives: Sequence[Life], chance: random.Random) -> list[list[Life]]:
    """Lives stay whole, since a message's own life holds the statements that it must be told apart from."""
    steps: list[list[Life]] = [[]]
    for life in chance.sample(lives, len(lives)):
        if sum(len(some.turns) for some in steps[-1]) >= _MESSAGES_PER_STEP:
            steps.append([])
        steps[-1].append(life)
    return steps


def _reworded(topic: str, chance: random.Random) -> str:
    """As people name a category, or ask for events."""
    return chance.choice([topic, topic, topic, f"{topic.removesuffix('s')}s", f"The user's {topic}", f"my {topic}"])
