"""The entrants of a tournament: the players that a user lists, each with a unique name."""

import functools
import hashlib
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from plyforge.arena.submissions import OnSkip, submissions_in
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.player import Player
from plyforge.core.specs import Spec, parse_spec
from plyforge.core.text import printable
from plyforge.errors import InputError
from plyforge.files import checksum, os_errors_as, user_path
from plyforge.games.user.definitions import is_definition, split_definition
from plyforge.players.bots.digests import file_digest, imports_digest
from plyforge.players.bots.player import BotPlayer, ObjectPlayer, bot_file
from plyforge.players.catalog import FORGED_MANIFEST, KINDS, forged_folder, player

if TYPE_CHECKING:
    from plyforge.players.bots.packing import PackedCode

HUMAN = "human"
WITH_IMPORTS = " with imports "
"""In a bot's identity, it comes before the digest of the files beside it that it imports."""
_PROCESS_KINDS = ("py", "uci", "usi", "gtp")
_SCRIPT_OPTIONS = ("evaluation", "network")
_MAX_LOG_STEM = 60

Entry = str | Path | Player | Callable[..., Any]
"""A spec, a bot's file, a folder of them, a `Player` object, or a function such as `choose`."""
Entries = Entry | Iterable[Entry] | Mapping[str, Entry]
"""One entry, several, or several under their names."""


@dataclass(frozen=True)
class Entrant:
    """A player as it was entered, from which it can be made in any process.

    `identity` is all that is stored of it: the spec, with the user's code replaced by a checksum.
    """

    name: str
    spec: Spec
    identity: str
    code: "PackedCode | None" = field(default=None, repr=False)
    """A user's function or `Player`. It runs as a bot does, and `spec` holds only its options."""
    keywords: "PackedCode | None" = field(default=None, repr=False)
    """Those options of a built-in player that a spec cannot hold, such as a function."""
    game: Game | None = None
    """The game that a `Player` object was made for."""
    sources: Mapping[Path, str] = field(default_factory=dict)
    """The digest of each script that is read afresh whenever the player is made."""

    @property
    def is_bot(self) -> bool:
        return self.spec.kind == "py"

    @property
    def has_users_code(self) -> bool:
        """Whether it holds a user's function, object or evaluation."""
        return bool(self.code or self.keywords or self.sources)

    @property
    def has_process(self) -> bool:
        """Whether its player is slow to start, and so is worth keeping from game to game."""
        return self.spec.kind in _PROCESS_KINDS

    def with_options(self, options: Mapping[str, object]) -> Self:
        texts = {name: str(value) for name, value in options.items()}
        return replace(self, spec=replace(self.spec, options=self.spec.options | texts))

    def make(self, game: Game, seed: int) -> Player:
        """A new player, for the caller to close. It is never the user's own object."""
        if self.game not in (None, game):
            raise InputError(f"{self.name} plays {self.game and self.game.spec}, not {game.spec}")
        for path, digest in self.sources.items():
            if file_digest(path) != digest:
                raise InputError(f"{path} has changed since {self.name} was entered")
        made: Player
        if self.code is None:
            keywords = self.keywords.value if self.keywords else {}
            made = player(str(self.spec), game, seed=seed, **keywords)
        else:
            made = (BotPlayer if self.code.caps is None else ObjectPlayer)(game, self.code, seed)
            made.caps = self.code.caps or made.caps
            self.renew(made, seed)
        made.name = self.name
        return made

    def renew(self, made: Player, seed: int) -> None:
        """Give a bot whose process has been kept the seed, and these options, for its next game."""
        if not isinstance(made, BotPlayer):
            return
        made.seed = seed
        given = Options(self.name, self.spec.options)
        if self.code is not None:
            made.take_options(given)
            given.refuse_rest()
        elif made.options:
            made.take_options(given)

    @property
    def log_name(self) -> str:
        """A safe file name for its log, which no other entrant's name maps to."""
        stem = re.sub(r"[^\w-]+", "_", self.name)[-_MAX_LOG_STEM:]
        if stem != self.name:
            stem += "-" + hashlib.sha256(self.name.encode()).hexdigest()[:6]
        return f"{stem}.log"


def log_skip(path: Path, cause: str) -> None:
    logging.getLogger("plyforge").warning("%s", printable(f"Skipped {path}: {cause}"))


def read_entrants(players: Entries, on_skip: OnSkip = log_skip) -> list[Entrant]:
    """One entrant for each entry, and one for each bot in a folder.

    Whatever else a folder holds goes to `on_skip`, with the cause.
    """
    entrants: dict[str, Entrant] = {}
    uses: Counter[str] = Counter()
    for name, given in _named_entries(players):
        for entrant in _entrants_of(given, name, on_skip):
            unique = base = printable(entrant.name).strip() or "unnamed"
            while unique.casefold() in entrants:  # file systems may ignore the case of log names
                uses[base] += 1
                unique = f"{base} #{uses[base] + 1}"
            entrants[unique.casefold()] = replace(entrant, name=unique)
    return list(entrants.values())


def read_entrant(player: Entry) -> Entrant:
    """The one player that a suite scores, or that SPSA tunes."""
    entrants = read_entrants(player)
    if len(entrants) != 1:
        raise InputError(f"this takes one player at a time, not {len(entrants)}")
    return entrants[0]


def short_checksum(path: Path) -> str:
    """What identifies a bot's or a game's source in a tournament's stored settings."""
    with os_errors_as(f"cannot read {path}"):
        return checksum(path)[:16]


def folder_of(given: str | Path) -> Path | None:
    """The folder of bots that a player argument names, or None if it names something else."""
    spec = _spec_of(given)
    path = user_path(spec.value) if spec.kind == "py" and spec.value else None
    return path if path and path.is_dir() else None


def _named_entries(players: Entries) -> Iterable[tuple[str, object]]:
    if isinstance(players, Mapping):
        return [(str(name), given) for name, given in players.items()]
    if isinstance(players, str | Path) or not isinstance(players, Iterable) or callable(players):
        return [("", players)]
    return [("", given) for given in players]


def _entrants_of(given: object, name: str, on_skip: OnSkip) -> Iterator[Entrant]:
    """`name` is the one that the caller chose, if any."""
    if not isinstance(given, str | Path):
        yield _entrant_of_object(given, name)
        return
    spec = _spec_of(given)
    own_name = spec.options.pop("name", "")
    name = name or own_name
    if folder := folder_of(given):
        for student, path in submissions_in(folder, on_skip):
            yield _entrant(f"{name} {student}", replace(spec, value=str(path)))
    else:
        yield _entrant(name or (Path(given).stem if _is_path(given) else str(given)), spec)


def _entrant_of_object(given: object, name: str) -> Entrant:
    from plyforge.players.bots.packing import pack  # only these entrants need cloudpickle

    game = None
    if isinstance(given, Player):
        if not hasattr(given, "caps"):
            raise InputError(f"{type(given).__name__}.__init__ must call super().__init__(game)")
        if given._recipe is not None:
            return _entrant_of_recipe(given, *given._recipe, name)
        name, game = name or given.name, given.game
    elif isinstance(given, type):
        raise InputError(f"{given.__name__} is a class; enter one of its objects")
    elif callable(given):
        name = name or _function_name(given)
    else:
        raise InputError(
            f"a player is given as text such as 'random', a function or a Player, not as {given!r}"
        )
    code = pack(given, name)
    return Entrant(name, Spec("py", None, {}), f"code:{code.digest}", code, game=game)


def _entrant_of_recipe(made: Player, spec: Spec, keywords: dict[str, object], name: str) -> Entrant:
    """An object from `plyforge.player` enters as its spec, with the name and limits it has now."""
    from plyforge.players.bots.packing import pack

    options = {key: text for key, text in spec.options.items() if key != "name"}
    spec = Spec(spec.kind.lower(), spec.value, options)
    is_unnamed = re.split("[:,]", made.name)[0].strip().lower() == spec.kind
    name = name or (str(spec) if is_unnamed else made.name)
    caps = {key: getattr(made.caps, key) for key in ("time", "depth", "nodes")}
    caps = {key: str(cap) for key, cap in caps.items() if cap is not None}
    entrant = _entrant(name, replace(spec, options=options | caps))
    if keywords:
        packed = pack(keywords, name)
        entrant = replace(entrant, identity=f"{entrant.identity} {packed.digest}", keywords=packed)
    return replace(entrant, game=made.game)


def _function_name(function: object) -> str:
    if isinstance(function, functools.partial):
        options = {key: str(value) for key, value in function.keywords.items() if _is_plain(value)}
        return str(Spec(_function_name(function.func), None, options))
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _is_plain(value: object) -> bool:
    return isinstance(value, int | float | str)


def _spec_of(given: str | Path) -> Spec:
    spec = Spec("py", str(given), {}) if _is_path(given) else parse_spec(str(given))
    return replace(spec, kind=spec.kind.lower())


def _is_path(text: str | Path) -> bool:
    if isinstance(text, Path):
        return True
    kind, colon, _ = text.partition(":")
    if kind.partition(",")[0].strip().lower() in (*KINDS, "best", HUMAN, ""):
        return False
    is_there = os.path.exists(text)  # noqa: PTH110 (Path's raises for a name that is too long)
    return is_there or (not colon and ("/" in text or text.endswith((".py", ".ipynb"))))


def _entrant(name: str, spec: Spec) -> Entrant:
    if spec.kind == "py" and spec.value:
        path = bot_file(spec.value)
        identity = str(replace(spec, value=short_checksum(path)))
        if imports := imports_digest(path):
            identity += WITH_IMPORTS + imports
        return Entrant(name, replace(spec, value=str(path)), identity)
    sources: dict[Path, str] = {}

    def digest(script: Path) -> str:
        return sources.setdefault(script, file_digest(script))

    if folder := forged_folder(spec):  # more forging makes it another player
        identity = str(replace(spec, value=digest(folder.absolute() / FORGED_MANIFEST)))
        return Entrant(name, replace(spec, value=str(folder.absolute())), identity, sources=sources)
    identity = str(_with_scripts_as(digest, spec))
    return Entrant(name, _with_scripts_as(str, spec), identity, sources=sources)


def _with_scripts_as(text_of: Callable[[Path], str], spec: Spec) -> Spec:
    """Rewrite the file in each `FILE.py` or `FILE.py:NAME` that a built-in player is to run."""

    def rewritten(text: str) -> str:
        if not is_definition(text):
            return text
        file, _ = split_definition(text)
        return text_of(user_path(file).absolute()) + text.removeprefix(file)

    if spec.kind in _PROCESS_KINDS:
        return spec
    scripts = {key: rewritten(text) for key, text in spec.options.items() if key in _SCRIPT_OPTIONS}
    return Spec(spec.kind, spec.value and rewritten(spec.value), spec.options | scripts)
