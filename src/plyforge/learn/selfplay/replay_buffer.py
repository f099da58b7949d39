"""The replay buffer: a window of the newest samples, in memory and as a file per iteration."""

import itertools
from pathlib import Path

import numpy as np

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
    """`parts` lists each file's iteration and number of samples, oldest first."""

    def __init__(self, folder: Path, parts: list[list[int]], size: int = 0) -> None:
        self._folder = folder
        self.parts = parts
        self._samples = [sample for number, _ in parts for sample in _read(self._path(number))]
        self.size = size

    def add(self, iteration: int, samples: list[bytes], size: int) -> None:
        """Take an iteration's samples, and from now on sample from the newest `size`."""
        if samples:
            self._folder.mkdir(exist_ok=True)
            _write(self._path(iteration), samples)
            self.parts.append([iteration, len(samples)])
            self._samples += samples
        while self.parts and len(self._samples) - self.parts[0][1] >= size:
            del self._samples[: self.parts.pop(0)[1]]
        self.size = min(size, len(self._samples))

    def sample(self, count: int, rng: np.random.Generator) -> list[bytes]:
        """Draw uniformly from the window, with replacement."""
        return [self._samples[-age] for age in rng.integers(1, self.size + 1, count)]

    def delete_unused_files(self, *, keeps_old: bool = False) -> None:
        """Delete the other files. Only safe once a checkpoint has recorded `parts`."""
        kept = {self._path(number) for number, _ in self.parts}
        if keeps_old and self.parts:
            kept.update(map(self._path, range(self.parts[0][0])))
        for path in set(self._folder.glob("*.arrays")) - kept:
            path.unlink()

    def _path(self, iteration: int) -> Path:
        return self._folder / f"{iteration:06}.arrays"


def _write(path: Path, samples: list[bytes]) -> None:
    bounds = np.cumsum([0, *map(len, samples)])
    joined = np.frombuffer(b"".join(samples), np.uint8)
    CHECKPOINT_FORMAT.write(path, {}, {"bounds": bounds, "bytes": joined})


def _read(path: Path) -> list[bytes]:
    return samples_in(CHECKPOINT_FORMAT.read(path)[1])


def samples_in(arrays: Arrays) -> list[bytes]:
    """The samples of one of the buffer's files."""
    joined = arrays["bytes"].tobytes()
    return [joined[start:end] for start, end in itertools.pairwise(arrays["bounds"].tolist())]
