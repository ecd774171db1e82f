"""Ids and names by key, decoded only when a reply needs them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import orjson

from dualdiv.facts.arrays import Arrays

_MAX_DECODED = 50_000


class Labels(dict[int, Any]):
    """`labels[key]` is a JSON value. Stored ones stay in the shared snapshot, and later ones lie over them."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._text, self._starts = memoryview(arrays[f"{name}.text"].data), arrays[f"{name}.starts"]
        self._later: dict[int, Any] = {}

    @staticmethod
    def encode(labels: Iterable[tuple[int, Any]], count: int, name: str) -> Arrays:
        encoded = [b"null"] * count
        for key, label in labels:
            # orjson over-allocates small results, which adds up over a catalogue.
            encoded[key] = bytes(memoryview(orjson.dumps(label)))
        starts = np.cumsum([0, *map(len, encoded)])
        return {f"{name}.text": np.frombuffer(b"".join(encoded), np.uint8), f"{name}.starts": starts}

    def put(self, labels: Iterable[tuple[int, Any]]) -> None:
        for key, label in labels:
            self._later[key] = self[key] = label

    def __missing__(self, key: int) -> Any:
        if len(self) >= _MAX_DECODED:
            self.clear()
        label = self._later.get(key) or orjson.loads(self._text[self._starts.item(key) : self._starts.item(key + 1)])
        return self.setdefault(key, label)
