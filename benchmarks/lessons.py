"""What the ranking is fitted on: the labelled questions, and variants of them for cases that the public sets lack."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.standing import STANDING, UPDATES
from erstwhile._evaluation.labelled import History, Question
from erstwhile._text.passages import pieces
from erstwhile._text.words import STOP_WORDS, stems, terms, words
from training import bearing

_FRAMES = ("What was that about {}?", "Do you remember anything about {}?", "Where did {} come up?", "the {} thing")
_UNSEEN = [lesson for lesson in bearing.lessons() if lesson.held_out]


def with_requests(history: History) -> History:
    """A thread's request is a question whose evidence is the thread's two messages."""
    asked = [Question(text=t.request, evidence=(t.first, t.later), kind=t.kind, asked_at=None) for t in history.threads]
    return replace(history, questions=[*history.questions, *asked])


def invented_lives(rng: random.Random) -> Iterator[History]:
    """Statements among other people's requests, each alone in its conversation."""
    for number in range(30):
        chosen = rng.sample(_UNSEEN, 40)
        texts = {f"m{n}": lesson.statement if n < 20 else rng.choice(lesson.later) for n, lesson in enumerate(chosen)}
        messages = [{"id": id, "conversation": id, "content": text, "at": None} for id, text in texts.items()]
        rng.shuffle(messages)
        questions = [
            Question(text=rng.choice(lesson.later), evidence=(f"m{n}",), kind="request", asked_at=None)
            for n, lesson in enumerate(chosen[:12])
        ]
        yield History(id=f"life {number}", messages=messages, questions=questions)


def variants(history: History, rng: random.Random, share: float) -> Iterator[tuple[str, History]]:
    """Each variant with its name. `share` is how much of its set the history is, so that all sets give as many."""
    count = max(1, round(60 * share))
    yield "keywords", replace(history, questions=_keyword_questions(history, rng, count))
    for question in rng.sample(history.questions, min(count, len(history.questions))):
        short = _shortened(history, question, rng)
        yield "short", short
        yield "short keywords", replace(short, questions=_keyword_questions(short, rng, 1))
        yield "short details", replace(short, questions=_detail_questions(short, rng, 1))
        yield "short updates", _with_update(short, rng)
    yield "details", replace(history, questions=_detail_questions(history, rng, count))
    if any(message.get("speaker") for message in history.messages):
        yield "bursts", _in_bursts(history)
    elif rng.random() < 60 * share:
        yield "standing", _with_standing(history, rng)


def _keyword_questions(history: History, rng: random.Random, count: int) -> list[Question]:
    """One or two rare words, as typed into a search box. Every message that has them is right."""
    texts = history.texts()
    held = {name: set(terms(text)) for name, text in texts.items()}
    frequency = Counter(term for found in held.values() for term in found)
    questions = []
    for name in rng.choices(list(texts), k=count):
        found = [word for word in dict.fromkeys(words(texts[name])) if word not in STOP_WORDS and word.isalpha()]
        if rare := [word for word, stem in zip(found, stems(found), strict=True) if frequency[stem] <= 3]:
            text = " ".join(rng.sample(rare, min(len(rare), rng.choice((1, 1, 2)))))
            evidence = tuple(other for other, its in held.items() if its.issuperset(terms(text)))
            questions.append(Question(text=text, evidence=evidence, kind="keywords", asked_at=None))
    return questions


def details_abroad(history: History, rng: random.Random) -> History:
    """Requests in other languages seldom share a word with what they need, but a question that does must find it."""
    frames = (
        "¿Qué era aquello de {}?",
        "Was war da noch mit {}?",
        "C'était quoi déjà, {} ?",
        "Onde é que falei de {}?",
    )
    return replace(history, questions=_detail_questions(history, rng, 12, frames))


def _detail_questions(
    history: History, rng: random.Random, count: int, frames: tuple[str, ...] = _FRAMES
) -> list[Question]:
    """The same rare words inside a question, which may be about any message, long or short, whoever said it."""
    return [replace(q, text=rng.choice(frames).format(q.text)) for q in _keyword_questions(history, rng, count)]


def _shortened(history: History, question: Question, rng: random.Random) -> History:
    """A new user's history: the evidence among a few other messages, all in one conversation."""
    kept = {*question.evidence, *(message["id"] for message in rng.sample(history.messages, rng.choice((3, 8, 20))))}
    at = question.asked_at or history.messages[0]["at"]
    messages = [{**message, "conversation": "one", "at": at} for message in history.messages if message["id"] in kept]
    rng.shuffle(messages)
    return replace(history, messages=messages, questions=[question])


def _in_bursts(history: History) -> History:
    """As people text: a sentence a message. A message's evidence goes to its sentence closest to the question."""
    parts = defaultdict(list)
    for message in history.messages:
        for n, piece in enumerate(pieces(message["content"]) or [""]):
            parts[message["id"]].append({**message, "id": f"{message['id']}.{n}", "content": piece})

    def closest(question: Question, name: str) -> str:
        asked = set(terms(f"{question.text} {question.answer}"))
        return max(parts[name], key=lambda part: (len(asked & set(terms(part["content"]))), len(part["content"])))["id"]

    questions = [replace(q, evidence=tuple(closest(q, name) for name in q.evidence)) for q in history.questions]
    return replace(history, messages=[part for split in parts.values() for part in split], questions=questions)


def _with_update(history: History, rng: random.Random) -> History:
    """Something said, and later said otherwise. A question about the present wants the later."""
    earlier, later, asked = rng.choice(UPDATES)
    messages = list(history.messages)
    places = sorted(rng.sample(range(len(messages) + 2), 2))
    for place, name, content in zip(places, ("earlier", "later"), (earlier, later), strict=True):
        messages.insert(place, {**messages[0], "id": name, "role": "user", "content": content})
    question = Question(text=asked, evidence=("later",), kind="update", asked_at=None)
    return replace(history, messages=messages, questions=[question])


def _with_standing(history: History, rng: random.Random) -> History:
    """A standing preference dropped into a long history, among others that the request has no use for."""
    messages = list(history.messages)
    chosen = [*rng.sample(STANDING, 1), *((lesson.statement, lesson.later) for lesson in rng.sample(_UNSEEN, 3))]
    questions = []
    for n, (statement, requests) in enumerate(chosen):
        place = rng.choice([place for place, message in enumerate(messages) if message["role"] == "user"])
        messages.insert(place, {**messages[place], "id": f"standing{n}", "content": statement})
        questions.append(
            Question(text=rng.choice(requests), evidence=(f"standing{n}",), kind="standing", asked_at=None)
        )
    return replace(history, messages=messages, questions=questions)
