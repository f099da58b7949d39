"""The replay buffer: a window of the newest samples, in memory and as a file per iteration."""

import itertools
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plyforge.arrays import Arrays
from plyforge.learn.runs import CHECKPOINT_FORMAT

_EXPONENT, _FIRST_SLOPE = 0.75, 0.4


def window_size(seen: int, first: int, limit: int) -> int:
    """How many of all the samples `seen` to keep.

    Early games soon become stale, and later ones stay useful for longer. So beyond `first` the
    window keeps growing, but sublinearly (Wu, 2019).
    """
    grown = first * (1 + _FIRST_SLOPE * ((seen / first) ** _EXPONENT - 1) / _EXPONENT)
    return min(seen, int(grown), limit)


class ReplayBuffer:
    """`parts` lists each file's iteration and number of samples, oldest first.

    A sample's *source* is the number of the volunteer who sent it, or else 0.
    """

    def __init__(self, folder: Path, parts: list[list[int]], size: int = 0) -> None:
        self._folder, self.parts, self.size = folder, parts, size
        files = [CHECKPOINT_FORMAT.read(self._path(number))[1] for number, _ in parts]
        self._samples = [sample for arrays in files for sample in samples_in(arrays)]
        self._sources = np.concatenate([np.zeros(0, np.int32), *map(sources_in, files)])
        self.withdraw(())

    def __len__(self) -> int:
        """How many samples may be drawn."""
        return len(self._ages)

    def add(
        self, iteration: int, samples: list[bytes], size: int, sources: Sequence[int] = ()
    ) -> None:
        """Take an iteration's samples, and from now on sample from the newest `size`."""
        if samples:
            self._folder.mkdir(exist_ok=True)
            arrays = _arrays_of(samples, sources)
            CHECKPOINT_FORMAT.write(self._path(iteration), {}, arrays)
            self.parts.append([iteration, len(samples)])
            self._samples += samples
            self._sources = np.concatenate([self._sources, sources_in(arrays)])
        while self.parts and len(self._samples) - self.parts[0][1] >= size:
            count = self.parts.pop(0)[1]
            del self._samples[:count]
            self._sources = self._sources[count:]
        self.size = min(size, len(self._samples))
        self.withdraw(self._withdrawn)

    def withdraw(self, sources: Collection[int]) -> None:
        """From now on, draw no sample from these sources."""
        self._withdrawn, newest_first = list(sources), self._sources[::-1][: self.size]
        self._ages = 1 + np.flatnonzero(~np.isin(newest_first, self._withdrawn))

    def sample(self, count: int, rng: np.random.Generator) -> list[bytes]:
        """Draw uniformly from the window, with replacement."""
        return [self._samples[-age] for age in self._ages[rng.integers(len(self), size=count)]]

    def delete_unused_files(self, *, keeps_old: bool = False) -> None:
        """Delete the other files. Only safe once a checkpoint has recorded `parts`."""
        kept = {self._path(number) for number, _ in self.parts}
        if keeps_old and self.parts:
            kept.update(map(self._path, range(self.parts[0][0])))
        for path in set(self._folder.glob("*.arrays")) - kept:
            path.unlink()

    def _path(self, iteration: int) -> Path:
        return self._folder / f"{iteration:06}.arrays"


def _arrays_of(samples: list[bytes], sources: Sequence[int]) -> Arrays:
    arrays = {
        "bounds": np.cumsum([0, *map(len, samples)]),
        "bytes": np.frombuffer(b"".join(samples), np.uint8),
    }
    return arrays | ({"sources": np.array(sources, np.int32)} if any(sources) else {})


def sources_in(arrays: Arrays) -> NDArray[np.int32]:
    return arrays.get("sources", np.zeros(len(arrays["bounds"]) - 1, np.int32))


def samples_in(arrays: Arrays) -> list[bytes]:
    """The samples of one of the buffer's files."""
    joined = arrays["bytes"].tobytes()
    return [joined[start:end] for start, end in itertools.pairwise(arrays["bounds"].tolist())]
