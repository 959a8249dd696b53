import gzip
import json

import pytest
from click.testing import CliRunner

from erstwhile import Memory
from erstwhile._cli import main

HISTORY = {
    "id": "h",
    "messages": [
        {"id": 1, "content": "I keep bees.", "conversation": "a", "at": "2024-01-05T10:00:00Z"},
        {"id": 2, "content": "My bicycle is red.", "conversation": "b"},
        {"id": 3, "content": "Something else entirely.", "conversation": "c"},
    ],
    "questions": [
        {"text": "Do I keep bees?", "evidence": [1], "kind": "easy", "asked_at": "2024-02-01"},
        {"text": "What colour is my bicycle?", "evidence": [2, 3], "kind": "hard"},
    ],
}


def evaluate(path, *options):
    return CliRunner().invoke(main, ["eval", str(path), "--embedder", "none", *options])


@pytest.mark.parametrize(
    "data",
    [
        f"{json.dumps(HISTORY)}\n\n{json.dumps(HISTORY)}\n".encode(),
        json.dumps([HISTORY, HISTORY], indent=2).encode(),
        gzip.compress(json.dumps([HISTORY, HISTORY]).encode()),
    ],
    ids=["lines", "array", "gzip"],
)
def test_it_reports_recall_tokens_latency_and_misses(tmp_path, data):
    (path := tmp_path / "labelled").write_bytes(data)
    report = json.loads(evaluate(path, "--json", "--misses").stdout)
    assert (report["histories"], report["questions"], report["recall"]) == (2, 4, 75)
    assert report["by_kind"]["easy"]["in_context"] == 100
    assert {kind: row["recall"] for kind, row in report["by_kind"].items()} == {"easy": 100, "hard": 50}
    assert report["misses"][0] == {"history": "h", "question": "What colour is my bicycle?", "missed": ["3"]}
    assert 0 < report["context_tokens"] <= 2000
    assert 0 < report["search_ms"]["p50"] <= report["search_ms"]["p95"]


def test_it_prints_a_table_and_leaves_nothing_in_a_store(tmp_path):
    (path := tmp_path / "labelled.json").write_text(json.dumps(HISTORY))
    assert "75.0%" in evaluate(path).stdout
    assert not (tmp_path / "default.db").exists()
    assert "75.0%" in evaluate(path, "--store", str(tmp_path / "own.db")).stdout
    assert b"bicycle" not in (tmp_path / "own.db").read_bytes()
    with Memory(tmp_path / "own.db", namespace="erstwhile-eval", embedder=None) as memory:
        assert list(memory.users()) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "holds no questions"),
        ("{", "not JSON"),
        ("3", "history 1 needs lists"),
        (json.dumps({**HISTORY, "messages": [{"content": "x"}]}), "message 1 needs an id"),
        (json.dumps({**HISTORY, "questions": [{"text": "x", "evidence": [9]}]}), "evidence 9"),
        (json.dumps({**HISTORY, "questions": [{"text": "x", "evidence": [1], "asked_at": "May"}]}), "time 'May'"),
        (json.dumps({**HISTORY, "messages": [{"id": n, "content": 5} for n in (1, 2, 3)]}), "History h"),
    ],
)
def test_a_bad_file_gets_one_line_that_says_where(tmp_path, text, complaint):
    (path := tmp_path / "labelled.json").write_text(text)
    result = evaluate(path)
    assert result.exit_code == 1
    assert complaint in result.stderr


def test_it_scores_facts_over_time_with_and_without_an_llm(tmp_path, fake_openai, monkeypatch):
    said = ["I live in Oslo.", "I am allergic to kiwi.", "I moved to Lima.", "xq zzv"]
    threads = [
        {"kind": "replace", "first": 0, "old": "Oslo", "later": 2, "new": "Lima"},
        {"kind": "end", "first": 1, "old": "kiwi", "later": 3},
    ]
    history = {"messages": [{"id": n, "content": text} for n, text in enumerate(said)], "threads": threads}
    (path := tmp_path / "threads.json").write_text(json.dumps(history))
    assert "ERSTWHILE_LLM_URL" in evaluate(path, "--llm").output
    monkeypatch.setenv("ERSTWHILE_LLM_URL", fake_openai.url)
    fake_openai.respond = lambda _: json.dumps({"changes": [{"id": 2, "verdict": "ends", "text": "xq zzv"}]})
    alone, helped = (json.loads(evaluate(path, "--json", *more).stdout)["facts"] for more in ([], ["--llm"]))
    assert [(run["right"], run["stale"]) for run in (alone, helped)] == [(50, 50), (100, 0)]
    assert "end kiwi" in evaluate(path, "--misses").stdout
