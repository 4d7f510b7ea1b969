"""Reads and writes durations such as "1h 30m". One function here can crash."""

SECONDS_PER_UNIT = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def parse_duration(text: str) -> int:
    """Return the seconds in `text`. Raises ValueError if it is malformed."""
    total = 0
    for part in text.split():
        amount, unit = part[:-1], part[-1]
        if unit not in SECONDS_PER_UNIT:
            raise ValueError(f"unknown unit in {part!r}")
        if not (amount.isascii() and amount.isdigit()):
            raise ValueError(f"no amount in {part!r}")
        total += int(amount) * SECONDS_PER_UNIT[unit]
    return total


def format_duration(seconds: int) -> str:
    """Return the shortest text that `parse_duration` reads as `seconds`."""
    if seconds < 0:
        raise ValueError("a duration cannot be negative")
    parts = []
    for unit, size in SECONDS_PER_UNIT.items():
        amount, seconds = divmod(seconds, size)
        if amount:
            parts.append(f"{amount}{unit}")
    return " ".join(parts) or "0s"


def time_left(size: int, received: int, elapsed: int) -> str:
    """Estimate how much longer a download takes, from the bytes received in `elapsed` seconds."""
    if received >= size:
        return "done"
    if received <= 0 or elapsed <= 0:
        return "unknown"
    bytes_per_second = received // elapsed
    return format_duration((size - received) // bytes_per_second)
