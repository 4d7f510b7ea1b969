"""What was done to the scouts of one run, as a tree of nodes for each."""

from __future__ import annotations

from collections.abc import Iterator

Hop = tuple[str, int | str | None]
"""The name of a variant of the model's `Hop`, and its field."""
Usage = tuple[str, int | str | type]
"""The name of a variant of the model's `Usage`, and its field."""

ELEMENT: Hop = ("Element", None)
ITEM: Hop = ("Item", None)
KEY: Hop = ("Key", None)
RESULT: Hop = ("Result", None)
DERIVED: Hop = ("Derived", None)

DEEPEST = 8
"""Longer routes come from walking a recursive structure, and say nothing new."""
_WIDEST = 48


class Node:
    """All the values that are reached from a scout by one route."""

    __slots__ = ("children", "depth", "parent", "peers", "usages")

    def __init__(self, parent: Node | None = None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: dict[Hop, Node] = {}
        # Dictionaries stand for sets, as their order does not depend on addresses.
        self.usages: dict[Usage, None] = {}
        self.peers: dict[Node, None] = {}

    def child(self, hop: Hop) -> Node:
        """Return the node one hop on. Past the bounds it is one that is not reported."""
        child = self.children.get(hop)
        if child is None:
            child = Node(self)
            if self.depth < DEEPEST and len(self.children) < _WIDEST:
                self.children[hop] = child
        return child

    def is_derived(self) -> bool:
        """Return whether these values are the results of operators."""
        return self.parent is not None and self.parent.children.get(DERIVED) is self

    def note(self, usage: str, detail: int | str | type) -> None:
        """Record one use."""
        self.usages[usage, detail] = None

    def link(self, other: Node) -> None:
        """Record that the two met, so that what meets one meets the other."""
        self.peers[other] = other.peers[self] = None

    def walk(self, route: tuple[Hop, ...] = ()) -> Iterator[tuple[tuple[Hop, ...], Node]]:
        """Yield this node and those below it, with their routes."""
        yield route, self
        for hop, child in self.children.items():
            yield from child.walk((*route, hop))


def report(roots: list[Node]) -> list[tuple[int, tuple[Hop, ...], list[Usage]]]:
    """Return the uses of each node that has any, with the index of its root and its route."""
    nodes = [(index, route, node) for index, root in enumerate(roots) for route, node in root.walk()]
    shared: set[Node] = set()
    for _, _, node in nodes:
        if node.peers and node not in shared:
            _share(node, shared)
    return [(index, route, list(node.usages)) for index, route, node in nodes if node.usages]


def _share(first: Node, shared: set[Node]) -> None:
    group = [first]
    shared.add(first)
    for node in group:
        for peer in node.peers:
            if peer not in shared:
                shared.add(peer)
                group.append(peer)
    met = {usage: None for node in group for usage in node.usages if usage[0] == "Meets"}
    for node in group:
        node.usages.update(met)
