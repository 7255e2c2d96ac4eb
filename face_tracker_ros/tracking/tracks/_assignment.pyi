from collections.abc import Sequence

def best_pairs(gains: Sequence[Sequence[float]]) -> dict[int, int]:
    """From rows to columns, each used once at most, so that the sum of their gains is greatest. All are positive."""
