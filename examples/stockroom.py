"""Keeps count of goods, some of which are promised to orders."""


class OutOfStockError(Exception):
    """An order asked for more than is free."""


class Stockroom:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._on_shelf: dict[str, int] = {}
        self._reserved: dict[str, int] = {}

    def available(self, item: str) -> int:
        return self._on_shelf.get(item, 0) - self._reserved.get(item, 0)

    def receive(self, item: str, count: int) -> None:
        if count <= 0:
            raise ValueError("count must be positive")
        if sum(self._on_shelf.values()) + count > self.capacity:
            raise ValueError("the stockroom is full")
        self._on_shelf[item] = self._on_shelf.get(item, 0) + count

    def reserve(self, item: str, count: int) -> None:
        if count <= 0:
            raise ValueError("count must be positive")
        if count > self.available(item):
            raise OutOfStockError(item)
        self._reserved[item] = self._reserved.get(item, 0) + count

    def ship(self, item: str) -> int:
        """Send out what is reserved of `item`, and return how many that was."""
        count = self._reserved.pop(item, 0)
        if count:
            self._on_shelf[item] -= count
            if self._on_shelf[item] == 0:
                del self._on_shelf[item]
        return count
