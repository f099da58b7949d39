"""Keeping the finished games of a long review, so that it can go on after it has been killed.

A journal is a file in the user's cache folder with a JSON object a line: a game's findings or
puzzles, or the checksum of a file that the review has written. A line that is torn, or of another
version, only costs the time to review that game again.
"""

import hashlib
import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import plyforge
from plyforge.caches import cache_folder
from plyforge.core.game import Game
from plyforge.files import checksum
from plyforge.nets.installed import NO_NETWORK
from plyforge.records import GameRecord, RecordError, parse_records, record_text
from plyforge.records.formats import lossless_format
from plyforge.review.analysis import recorded_moves
from plyforge.review.model import Review
from plyforge.review.storage import findings_of, review_from

VERSION = 1

_log = logging.getLogger("plyforge")


class Journal:
    """The journal of one review. `settings` must include all that its results depend on.

    The exception is the installed network that judges each game. Its pin goes in `networks`, and
    what another network found is not loaded.
    """

    def __init__(self, *settings: object) -> None:
        name = _digest(plyforge.__version__, *settings)
        self.path = cache_folder() / "reviews" / f"{name}.jsonl"
        self.networks: dict[Game, str] = {}
        self._entries: dict[str, Any] = {}  # the latest last
        self._is_writable = True
        with suppress(OSError), self.path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, LookupError, TypeError):
                    if (entry := json.loads(line))["version"] == VERSION:
                        self._entries.pop(entry["key"], None)
                        self._entries[entry["key"]] = entry

    def earlier_network(self, game: Game) -> str | None:
        """The pin of the network that judged this game's records, or None if none is done."""
        for entry in reversed(self._entries.values()):
            is_of_record = "moves" in entry or "puzzles" in entry
            if is_of_record and entry.get("game", game.spec) == game.spec:
                return str(entry.get("network", NO_NETWORK))
        return None

    def _entry_of(self, record: GameRecord) -> Any:
        entry = self._entries[_key_of(record)]
        is_ours = entry.get("network", NO_NETWORK) == self.networks.get(record.game, NO_NETWORK)
        return entry if is_ours else {}

    def _add_for(self, record: GameRecord, **facts: object) -> None:
        network = self.networks.get(record.game, NO_NETWORK)
        self._add(_key_of(record), game=record.game.spec, network=network, **facts)

    def load(self, record: GameRecord) -> Review | None:
        """The review of a game with the same moves. Its tags and notes may have changed since."""
        if not self._entries:
            return None
        with suppress(ValueError, LookupError):
            review = review_from(record, self._entry_of(record))
            return review if review.complete else None
        return None

    def save(self, review: Review) -> None:
        self._add_for(review.record, **findings_of(review))

    def load_puzzles(self, record: GameRecord) -> list[GameRecord] | None:
        if not self._entries:
            return None
        with suppress(RecordError, LookupError, TypeError):
            texts = self._entry_of(record)["puzzles"]
            return [puzzle for text in texts for puzzle in parse_records(text, record.game)]
        return None

    def save_puzzles(self, record: GameRecord, puzzles: list[GameRecord]) -> None:
        texts = [record_text(puzzle, lossless_format(record.game)) for puzzle in puzzles]
        self._add_for(record, puzzles=texts)

    def has_written(self, file: Path) -> bool:
        """Whether a file is still as `note_written` saw it."""
        return bool(self._entries) and file.is_file() and checksum(file) in self._entries

    def note_written(self, file: Path) -> None:
        if file.is_file():
            self._add(checksum(file))

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def _add(self, key: str, **facts: object) -> None:
        if not self._is_writable:
            return
        line = json.dumps({"version": VERSION, "key": key, **facts})
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as stream:
                stream.write(f"\n{line}".encode())  # which also ends a torn line
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            self._is_writable = False
            cause = f"{self.path.parent}: {error.strerror}"
            _log.warning("warning: this review cannot be resumed if it is stopped (%s)", cause)


def _key_of(record: GameRecord) -> str:
    game = record.game
    played = [(each.state.key, each.move, each.given) for each in recorded_moves(record)]
    return _digest(game.spec, game.origin.revision, record.start.position, played)


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()
