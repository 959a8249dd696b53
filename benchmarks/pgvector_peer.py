"""Search over 100,000 messages, beside PostgreSQL with pgvector's HNSW index and its own full-text search.

It starts its own server on loopback, from the programs under $ERSTWHILE_TEST_ENV, which must have pgvector. Both
get the same messages and vectors, and take turns at each question. A time is the CPU time of this process and of the
server's, with embedding the query and fetching ten messages. Linux only.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks import haystack
from erstwhile import Memory, User
from erstwhile._evaluation.labelled import Question
from erstwhile._evaluation.report import percentiles
from erstwhile._journal import keys
from erstwhile._runtime import runtime_of
from erstwhile._search.space import scales_of
from erstwhile._search.vectors import HEADER
from tests.services.servers import Postgres

_SIZE = 100_000
_EVERY = 2
_TABLES = """
    CREATE EXTENSION vector;
    CREATE TABLE messages (sequence int PRIMARY KEY, id text, content text,
        words tsvector GENERATED ALWAYS AS (to_tsvector('english', content)) STORED);
    CREATE TABLE vectors (sequence int, embedding vector(384))
"""
_INDEXES = """
    SET maintenance_work_mem = '1GB'; SET max_parallel_maintenance_workers = 0; SET max_parallel_workers_per_gather = 0;
    CREATE INDEX ON messages USING gin (words);
    CREATE INDEX ON vectors USING hnsw (embedding vector_ip_ops);
    ANALYZE; SET hnsw.ef_search = 100
"""
_BY_MEANING = """
    SELECT sequence, row_number() OVER (ORDER BY min(distance)) AS place
    FROM (SELECT sequence, embedding <#> %(vector)s::vector AS distance FROM vectors ORDER BY 2 LIMIT 100) nearest
    GROUP BY sequence
"""
# plainto_tsquery asks for all of a question's words, which hardly any message has.
_BY_WORDS = """
    SELECT sequence, row_number() OVER (ORDER BY score DESC) AS place FROM (
        SELECT sequence, ts_rank(words, query, 1) AS score
        FROM messages, CAST(replace(plainto_tsquery('english', %(text)s)::text, ' & ', ' | ') AS tsquery) query
        WHERE words @@ query ORDER BY 2 DESC LIMIT 100
    ) best
"""
_FUSED = """
    SELECT id, content FROM (
        SELECT sequence, sum(1.0 / (60 + place)) AS score FROM ({}) found GROUP BY sequence ORDER BY 2 DESC LIMIT 10
    ) best JOIN messages USING (sequence) ORDER BY score DESC
"""
_QUERIES = {
    "HNSW": _FUSED.format(_BY_MEANING),
    "HNSW and full text": _FUSED.format(f"({_BY_MEANING}) UNION ALL ({_BY_WORDS})"),
}


def _fill(db: Any, user: User, model: str) -> None:
    partition = runtime_of(user).partition
    with db.cursor().copy("COPY messages (sequence, id, content) FROM STDIN") as copy:
        for message in partition.messages(None):
            text = f"{message.speaker}: {message.text}" if message.speaker else message.text
            copy.write_row((message.sequence, message.id, text.replace("\0", "")))
    with db.cursor().copy("COPY vectors FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int4", "bytea"])
        for key, raw in partition.access.rows.under(keys.vectors(model)):
            packed = np.frombuffer(raw, np.int8, offset=HEADER.size).reshape(-1, 4 + 384)
            for vector in (packed[:, 4:] * scales_of(packed)[:, None]).astype(">f4"):
                copy.write_row((keys.sequence_of(key), (384).to_bytes(2) + bytes(2) + vector.tobytes()))


def run(data: Path, work: Path) -> dict[str, Any]:
    questions = haystack.questions(data)[::_EVERY]
    with Memory(haystack.store(data, work, _SIZE), llm=None) as memory, Postgres() as server, server.client() as db:
        user, embedder = memory.user(haystack.USER), runtime_of(memory).embedder
        scheduled = Path(f"/proc/{db.info.backend_pid}/schedstat")

        def spent() -> float:
            return time.process_time() + int(scheduled.read_text().split()[0]) / 1e9

        def ours(question: Question) -> list[str]:
            return [hit.message.id for hit in user.search(question.text, k=10, now=question.asked_at)]

        def theirs(query: str, question: Question) -> list[str]:
            given = {"text": question.text, "vector": str(embedder.embed([question.text])[0].tolist())}
            return [id for id, _ in db.execute(query, given, prepare=False)]

        db.execute(_TABLES)
        _fill(db, user, embedder.fingerprint)
        began = spent()
        db.execute(_INDEXES)
        results: dict[str, Any] = {"building its indexes, s": round(spent() - began)}
        results["versions"] = db.execute(
            "SELECT current_setting('server_version'), extversion FROM pg_extension WHERE extname = 'vector'"
        ).fetchone()
        systems: dict[str, Callable[[Question], list[str]]] = {"Erstwhile": ours}
        systems |= {name: partial(theirs, query) for name, query in _QUERIES.items()}
        found, times = defaultdict(list), defaultdict(list)
        for question in [questions[0], *questions]:
            for name, search in systems.items():
                began = spent()
                found[name].append(search(question))
                times[name].append(1000 * (spent() - began))
    for name in systems:
        recall = fmean(haystack.recall(questions, found[name][1:]))
        results[name] = {"search_ms": percentiles(times[name][1:]), "recall": round(recall, 1)}
    return results | {"questions": len(questions)}
