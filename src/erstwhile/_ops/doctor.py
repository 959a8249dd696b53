"""Checks of the store and the models that a Memory was given."""

from erstwhile._errors import ErstwhileError
from erstwhile._runtime import Runtime
from erstwhile._types import Finding


def examine(runtime: Runtime) -> list[Finding]:
    findings: list[Finding] = []
    for subject, check in (("store", _store), ("embedder", _embedder), ("llm", _llm)):
        try:
            findings += check(runtime)
        except ErstwhileError as error:
            findings.append(Finding("warning" if subject == "embedder" else "failure", subject, str(error)))
    return findings


def _store(runtime: Runtime) -> list[Finding]:
    journal = runtime.journal
    findings = journal.store.check()
    if any(finding.level == "failure" for finding in findings):
        return findings
    waiting = {ticket.partition for ticket in journal.catalog.tickets(runtime.now().timestamp())}
    last_worker = journal.documents("workers").get(journal.namespace)
    if last_worker and last_worker.get("reader") != runtime.reader.fingerprint:
        work = "Another model read the stored messages for facts, so all wait to be read again."
    elif waiting:
        work = f"Waiting for {len(waiting):,} user(s)."
    else:
        return [*findings, Finding("ok", "background work", "Nothing is waiting.")]
    detail = f"{work} `erstwhile worker --once` does it, as does the server."
    return [*findings, Finding("ok", "background work", detail)]


def _embedder(runtime: Runtime) -> list[Finding]:
    if runtime.embedder is None:
        return [Finding("ok", "embedder", "None: search is by words only.")]
    dimensions = runtime.embedder.embed(["Is the model working?"]).shape[1]
    return [Finding("ok", "embedder", f"{runtime.embedder.fingerprint}, {dimensions} dimensions")]


def _llm(runtime: Runtime) -> list[Finding]:
    if runtime.llm is None:
        return [
            Finding(
                "ok",
                "llm",
                "None: facts come from the built-in model, and chat quotes memory. ERSTWHILE_LLM_URL sets one.",
            )
        ]
    runtime.llm.complete([{"role": "user", "content": "Say OK."}], max_tokens=16)
    return [Finding("ok", "llm", "It answers.")]
