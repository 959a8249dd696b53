"""Programs that measure Erstwhile. docs/benchmarks.md gives their results."""
