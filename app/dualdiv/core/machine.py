"""What the machine, or the container on it, can spare."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


class _Layout(NamedTuple):
    """Where one version of control groups keeps its figures. `reclaimable` names lines of `memory.stat`."""

    folder: str
    limit: str
    usage: str
    reclaimable: tuple[str, ...]


# By the controller that /proc/self/cgroup names: `memory` in version 1, and none in version 2.
_LAYOUTS = {
    "memory": _Layout(
        "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")
    ),
    "": _Layout("", "memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
}


def available_memory() -> int:
    """The bytes that this process can still take. psutil alone reports the host's, even inside a container."""
    return max(0, min([int(psutil.virtual_memory().available), *_room_in_each_group()]))


def release_free_memory() -> None:
    """glibc keeps what each thread has freed, so a build would grow with each step, and a server with each write."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _room_in_each_group() -> Iterator[int]:
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for controller in _LAYOUTS.keys() & controllers.split(","):
            layout = _LAYOUTS[controller]
            # A parent's limit binds too, and a container may see its own group as the root.
            for group in (own, *own.parents):
                # A group that is out of sight has no files, and one without a limit says `max`.
                with suppress(OSError, ValueError):
                    yield _room(_GROUPS / layout.folder / group, layout)


def _room(folder: Path, layout: _Layout) -> int:
    limit, usage = (int((folder / name).read_text()) for name in (layout.limit, layout.usage))
    counters = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return limit - usage + sum(int(counters.get(name, 0)) for name in layout.reclaimable)
