"""A run's metrics as TensorBoard's events."""

import time
from importlib.util import find_spec
from typing import Any

from plyforge.errors import InputError
from plyforge.learn.runs import TENSORBOARD, Metrics, Run

_SUFFIX = ".plyforge"


def require_tensorboard() -> None:
    if find_spec("tensorboard") is None:
        raise InputError('this needs TensorBoard: in a clone, pip install ".[tensorboard]"')


class TensorBoardLog:
    """Each call writes the whole run again from its metrics.

    So the curves have no gaps or repeats, whatever was killed or went unlogged in earlier calls.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._writer: Any = None

    def add(self, line: Metrics) -> None:
        """Log a line, which must be the last of the run's metrics."""
        lines = [line]
        if self._writer is None:
            self._writer, lines = self._new_writer(), self._run.metrics
        began = time.time() - line["seconds"]
        for each in lines:
            for name, value in _scalars(each).items():
                self._writer.add_scalar(name, value, each["iteration"], began + each["seconds"])
        self._writer.flush()

    def _new_writer(self) -> Any:
        from torch.utils.tensorboard import SummaryWriter

        folder = self._run.folder / TENSORBOARD
        for earlier in folder.glob(f"events.out.tfevents.*{_SUFFIX}"):
            earlier.unlink()
        # `purge_step` tells a TensorBoard that is running to forget what it read from those.
        return SummaryWriter(str(folder), purge_step=0, filename_suffix=_SUFFIX)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


def _scalars(line: Metrics) -> dict[str, float]:
    scalars = {name: value for name, value in line.items() if isinstance(value, int | float)}
    del scalars["iteration"]
    for match in line.get("matches", []):
        is_earlier_model = match["opponent"].startswith("iteration ")
        opponent = "previous model" if is_earlier_model else match["opponent"]
        scalars[f"score/{opponent}"] = match["points"] / match["games"]
    return scalars
