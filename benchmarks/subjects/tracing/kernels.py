"""Work that is the same for all inputs. The branches on `choices` give the search paths to trace."""

from collections.abc import Callable

Choices = tuple[int, int, int, int, int, int, int, int]


def _choose(choices: Choices) -> int:
    chosen = 0
    for choice in choices:
        if choice > 0:
            chosen += 1
    return chosen


def arithmetic(choices: Choices) -> int:
    total = _choose(choices)
    for number in range(3000):
        total = (total * 31 + number) % 1009
    return total


def lists(choices: Choices) -> int:
    items = [number * 37 % 101 for number in range(90)]
    for end in range(1, len(items)):
        item, place = items[end], end
        while place > 0 and items[place - 1] > item:
            items[place] = items[place - 1]
            place -= 1
        items[place] = item
    return items[0] + _choose(choices)


def dictionaries(choices: Choices) -> int:
    counts: dict[str, int] = {}
    for word in ["to", "be", "or", "not", "to", "be"] * 400:
        counts[word] = counts.get(word, 0) + 1
    return len(counts) + _choose(choices)


def strings(choices: Choices) -> int:
    words = []
    for line in ["name = Ada ", " age=36", "# a remark"] * 400:
        if not line.startswith("#"):
            key, _, value = line.partition("=")
            words.append(f"{key.strip().upper()}:{value.strip()}")
    return len(" ".join(words)) + _choose(choices)


class _Counter:
    def __init__(self) -> None:
        self.count = 0

    def add(self, amount: int) -> None:
        self.count += amount


def objects(choices: Choices) -> int:
    counter = _Counter()
    for number in range(2500):
        counter.add(number)
    return counter.count + _choose(choices)


def _fibonacci(index: int) -> int:
    return index if index < 2 else _fibonacci(index - 1) + _fibonacci(index - 2)


def calls(choices: Choices) -> int:
    return _fibonacci(17) + _choose(choices)


def symbolic_arithmetic(choices: Choices) -> int:
    """Every operation makes a term."""
    total = choices[0]
    for number in range(1000):
        total = (total * 31 + number) % 1009
    return total + _choose(choices)


KERNELS: list[Callable[[Choices], int]] = [
    arithmetic,
    lists,
    dictionaries,
    strings,
    objects,
    calls,
    symbolic_arithmetic,
]
