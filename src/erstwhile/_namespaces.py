"""How namespaces nest."""


def within(namespace: str, parent: str) -> bool:
    """Whether it is `parent`, or below it."""
    return f"{namespace}/".startswith(f"{parent}/")


def visitors_of(namespace: str) -> str:
    """Where a server keeps those who chat without a key, so that they can't name a known user."""
    return f"{namespace}/visitors"
