"""How far the network is from a step's lessons, head by head."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from erstwhile._extract.local.pieces import Vocabulary
from erstwhile._extract.local.rows import message_row
from training import packing
from training.corpus import RELATIONS, ROLE_PLAY, SUBJECTS, TENSES, Marked
from training.lessons import CHANGES, Lesson
from training.needs import Request
from training.network import VERDICTS, Network, by_head
from training.replay import Replay

_WEIGHTS = {
    "verdict": 3.0,
    "span": 2.0,
    "value": 2.0,
    "meaning": 4.0,
    "about": 2.0,
    "query": 0.5,
    "needs": 0.6,
    "needs about": 2.0,
    "news": 0.5,
    "minor": 0.3,
    "work": 0.3,
}
_SHARPNESS = 15.0
_SAME_TOPIC = 0.6
_LESS_NEEDED = 0.7
"""Each of a request's topics counts for this much of the one before it."""


class Needs(NamedTuple):
    requests: Sequence[Request]
    rivals: Sequence[str]
    """Topics, as often as people tell of them, that a request's own must come before."""


def losses(
    network: Network,
    lives: Sequence[Sequence[Lesson]],
    topics: Sequence[tuple[str, str]],
    needs: Needs,
    vocabulary: Vocabulary,
    meaning: Mapping[str, Tensor],
    replay: Replay | None,
) -> dict[str, Tensor]:
    """`topics` are pairs of a wording and the topic that it should come out as."""
    lessons = [lesson for life in lives for lesson in life]
    texts = [wording for wording, _ in topics] + [request.text for request in needs.requests]
    rows = [lesson.row for lesson in lessons] + [message_row(vocabulary.ids(text)) for text in texts]
    features, starts = packing.run(network.features, rows)
    outputs = network.heads(features)

    def placed(stretches: Sequence[tuple[int, range]]) -> list[range]:
        return [range(starts[n] + stretch.start, starts[n] + stretch.stop) for n, stretch in stretches]

    def pooled(stretches: Sequence[tuple[int, range]]) -> dict[str, Tensor]:
        return by_head(packing.means(outputs, placed(stretches)))

    tokens = by_head(outputs[[starts[n] + place for n, lesson in enumerate(lessons) for place in lesson.row.message]])
    found = {
        kind: _classify(tokens[kind], [tag for lesson in lessons for tag in lesson.tags[kind]])
        for kind in lessons[0].tags
    }
    whole = pooled([(n, row.message) for n, row in enumerate(rows)])
    plays = [ROLE_PLAY.index(lesson.turn.role_play) for lesson in lessons]
    found["role_play"] = _classify(whole["role_play"][: len(lessons)], plays)
    news = [int(any(link in CHANGES for link in lesson.turn.links.values())) for lesson in lessons]
    found["news"] = _classify(whole["news"][: len(lessons)], news)
    worded, asked = whole["query"][len(lessons) :].split([len(topics), len(needs.requests)])
    if needs.requests:
        found |= _needed(functional.normalize(asked), needs, meaning)
    if judged := [(n, stretch) for n, row in enumerate(rows) for stretch in row.statements]:
        links = [link for lesson in lessons for link in lesson.links]
        verdicts = [VERDICTS.index(link) if link in VERDICTS else 0 for link in links]
        found["verdict"] = _classify(pooled(judged)["verdict"], verdicts, smoothing=0.02)
    if marks := [marked for lesson in lessons for marked, _ in lesson.statements]:
        stretches = [(n, stretch) for n, lesson in enumerate(lessons) for _, stretch in lesson.statements]
        said = pooled(stretches)
        found |= _labels(said, marks)
        if replay:
            replay.add(packing.means(features.detach(), placed(stretches)), marks)
            earlier, their_marks = replay.sample()
            again = by_head(network.heads(earlier))
            found["replayed"] = sum(_labels(again, their_marks).values()) + _WEIGHTS["meaning"] * _distance(
                again["vector"], [marked.topic for marked in their_marks], meaning
            )
        vectors = functional.normalize(torch.cat([said["vector"], worded]))
        found["meaning"] = _distance(vectors, [m.topic for m in marks] + [topic for _, topic in topics], meaning)
        found |= _retrieval(functional.normalize(whole["query"]), vectors[: len(marks)], lessons, marks, meaning)
    return found


def total(found: Mapping[str, Tensor]) -> Tensor:
    return torch.stack([_WEIGHTS.get(name, 1.0) * loss for name, loss in found.items()]).sum()


def _classify(logits: Tensor, labels: Sequence[int], smoothing: float = 0.0) -> Tensor:
    return functional.cross_entropy(logits, torch.tensor(labels), label_smoothing=smoothing)


def _distance(vectors: Tensor, topics: Sequence[str], meaning: Mapping[str, Tensor]) -> Tensor:
    return 1 - functional.cosine_similarity(vectors, torch.stack([meaning[topic] for topic in topics])).mean()


def _labels(said: Mapping[str, Tensor], marks: Sequence[Marked]) -> dict[str, Tensor]:
    labels = {
        "relation": [RELATIONS.index(marked.relation) for marked in marks],
        "tense": [TENSES.index(marked.tense) for marked in marks],
        "subject": [SUBJECTS.index(marked.subject) for marked in marks],
        "minor": [int(marked.minor) for marked in marks],
        "work": [int(marked.work) for marked in marks],
    }
    return {name: _classify(said[name], some) for name, some in labels.items()}


def _retrieval(
    queries: Tensor, vectors: Tensor, lessons: Sequence[Lesson], marks: Sequence[Marked], meaning: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """A message's query should lie nearest to the statements that it bears on, and near its own topics."""
    place = {id(marked): n for n, marked in enumerate(marks)}
    misses, distances = [], []
    for query, lesson in zip(queries, lessons, strict=False):
        standing = [told for told in lesson.standing if id(told.marked) in place]
        linked = [n for n, told in enumerate(standing) if told.link_from(lesson.turn)]
        if linked:
            scores = _SHARPNESS * vectors[[place[id(told.marked)] for told in standing]] @ query
            misses.append(-scores.log_softmax(0)[linked].mean())
        if about := [*lesson.turn.statements, *(standing[n].marked for n in linked)]:
            distances.append(1 - query @ functional.normalize(sum(meaning[marked.topic] for marked in about), dim=0))
    return {name: torch.stack(some).mean() for name, some in (("query", misses), ("about", distances)) if some}


def _needed(queries: Tensor, needs: Needs, meaning: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A request's query should lie nearer to each topic that it needs than to other topics."""
    rivals = torch.stack([meaning[topic] for topic in needs.rivals])
    misses, distances = [], []
    for query, request in zip(queries, needs.requests, strict=True):
        own = torch.stack([meaning[topic] for topic in request.topics])
        shares = functional.normalize(_LESS_NEEDED ** torch.arange(len(own)), p=1, dim=0)
        others = (_SHARPNESS * rivals[(rivals @ own.T).amax(1) < _SAME_TOPIC] @ query).logsumexp(0)
        misses.append(shares @ functional.softplus(others - _SHARPNESS * own @ query))
        distances.append(1 - query @ functional.normalize(shares @ own, dim=0))
    return {"needs": torch.stack(misses).mean(), "needs about": torch.stack(distances).mean()}
