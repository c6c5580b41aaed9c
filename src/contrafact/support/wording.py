"""Numbers in messages."""


def counted(count: int, noun: str) -> str:
    """Such as `1 piece` or `1,318 pieces`."""
    return f"{count:,} {noun}" + "s" * (count != 1)


def named_bars(numbers: str) -> str:
    """`bar 5` for `5`, and `bars 5-8` for `5-8`."""
    return f"bar {numbers}" if numbers.isdecimal() else f"bars {numbers}"
