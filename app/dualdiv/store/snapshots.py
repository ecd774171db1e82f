"""Snapshots on disk: folders of `.npy` arrays and JSON, and one small file that names the current folder."""

import json
import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dualdiv.facts.arrays import Arrays

# A snapshot is derived, so one in another format is simply built again.
FORMAT = 1

_POINTER = "current"
_PREFIX = "snapshot-"


@dataclass(frozen=True)
class Snapshot:
    """Named groups of arrays, and notes about them."""

    arrays: dict[str, Arrays]
    notes: dict[str, Any]


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pointer = str(folder / _POINTER)

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever another snapshot becomes current, and is cheap enough to ask on every request."""
        try:
            status = os.stat(self._pointer)  # noqa: PTH116 (a Path would double the cost)
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

    def notes(self) -> dict[str, Any] | None:
        snapshot = self.load()
        return snapshot.notes if snapshot else None

    def load(self) -> Snapshot | None:
        """Pages are shared between processes until one writes to them. None if there is no usable snapshot."""
        while True:
            stamp = self.stamp()
            try:
                return self._read(self._folder / Path(self._pointer).read_text(encoding="utf-8"))
            except (FileNotFoundError, ValueError, EOFError):
                # A build may have replaced it just as we read it.
                if self.stamp() == stamp:
                    return None

    def publish(self, snapshot: Snapshot) -> None:
        """Make it current in one step, then delete all others. The caller holds the build lock."""
        folder = self._folder / f"{_PREFIX}{uuid.uuid4().hex}"
        folder.mkdir()
        try:
            for group, arrays in snapshot.arrays.items():
                for name, array in arrays.items():
                    np.save(folder / f"{group}.{name}.npy", array, allow_pickle=False)
            names = {group: list(arrays) for group, arrays in snapshot.arrays.items()}
            index = {"format": FORMAT, "arrays": names, "notes": snapshot.notes}
            (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")
            (folder / _POINTER).write_text(folder.name, encoding="utf-8")
            for file in folder.iterdir():
                with file.open("rb+") as opened:
                    os.fsync(opened.fileno())
            (folder / _POINTER).replace(self._pointer)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        for old in self._folder.glob(f"{_PREFIX}*"):
            if old != folder:
                shutil.rmtree(old, ignore_errors=True)

    @staticmethod
    def _read(folder: Path) -> Snapshot | None:
        index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
        if index["format"] != FORMAT:
            return None
        arrays = {
            group: {name: np.asarray(np.load(folder / f"{group}.{name}.npy", mmap_mode="c")) for name in names}
            for group, names in index["arrays"].items()
        }
        return Snapshot(arrays, index["notes"])
