"""The extractor that needs no model: gate, tokens, clauses, predicates, then claims. It reads English."""
