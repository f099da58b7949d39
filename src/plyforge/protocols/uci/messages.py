"""The UCI and USI messages that have a grammar, read and written: `option`, `go` and `info`.

Times are whole milliseconds on the wire, and seconds everywhere else.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from plyforge.core.analysis import Analysis, Result, Score
from plyforge.core.game import SIDES, Side
from plyforge.core.limits import DEFAULT_SECONDS, Clock, Limits
from plyforge.core.options import Option, Value
from plyforge.errors import OptionError
from plyforge.protocols.server import has_score

_OPTION = re.compile(r"option name (.+?) type (\w+)(.*)")
_EMPTY = "<empty>"

_FLAGS = ("ponder", "infinite")
_CLOCK_KEYWORDS = ("wtime", "btime", "winc", "binc", "byoyomi", "movestogo")
_NUMBERS = (*_CLOCK_KEYWORDS, "depth", "nodes", "movetime", "mate")
_MAX_NUMBER = 2**62

# Converts a score that is known in only one unit: value = tanh(centipawns / _CENTIPAWN_SCALE).
_CENTIPAWN_SCALE = 400
_MAX_CENTIPAWNS = 10_000
_WIN_OF_UNKNOWN_LENGTH = 20_000
_COUNT = re.compile(r"\b(depth|seldepth|nodes|hashfull|multipv) (\d{1,19})\b")
_SCORE = re.compile(r"\bscore (?:cp ([+-]?\d{1,19})|mate ([+-]?)(\d{0,9}))(?= |$)")
_MOVE_VALUE = re.compile(r" score cp ([+-]?\d{1,19}) (?!\w+bound)(?:.* )?pv (\S+)")

Wdl = Callable[[Score], tuple[int, int, int]]


@dataclass(frozen=True)
class Dialect:
    """Where USI, as Shogidokoro defines it, differs from UCI."""

    name: str  # the handshake command, and the start of `uciok` and `ucinewgame`
    game: str
    fen: str
    colours: str  # the letters in `wtime` and `btime`: the first side's, then the second's
    prefix: str  # before the standard options Hash and Ponder
    no_move: str

    @property
    def is_usi(self) -> bool:
        """USI counts a mate in plies, and adds a move's increment before it, not after."""
        return self.name == "usi"


UCI = Dialect("uci", game="chess", fen="fen", colours="wb", prefix="", no_move="0000")
USI = Dialect("usi", game="shogi", fen="sfen", colours="bw", prefix="USI_", no_move="resign")


@dataclass(frozen=True)
class UciOption:
    """An `option` line, by which an engine declares an option, and the values that it takes."""

    name: str
    kind: str  # check, spin, combo, button, string or filename
    default: str = ""
    low: int | None = None
    high: int | None = None
    choices: tuple[str, ...] = ()

    @staticmethod
    def key_of(name: str) -> str:
        """Names are the same whatever their case and spacing, and with `USI_` or without."""
        return re.sub(r"^usi_|[\s_]", "", name.lower())

    @property
    def key(self) -> str:
        return self.key_of(self.name)

    @classmethod
    def read(cls, line: str) -> "UciOption | None":
        found = _OPTION.fullmatch(line)
        if found is None:
            return None
        name, kind, rest = found.groups()
        bounds = {word: int(n) for word, n in re.findall(r" (min|max) (-?\d{1,19})\b", rest)}
        choices = tuple(rest.split(" var ")[1:]) if kind == "combo" else ()
        default = re.search(r" default (\S+)", rest) if kind == "spin" else None
        default = default or re.fullmatch(r" default (.*)", rest)
        return cls(
            name, kind, default[1] if default else "", bounds.get("min"), bounds.get("max"), choices
        )

    def __str__(self) -> str:
        default = "" if self.kind == "button" else f" default {self.default or _EMPTY}"
        bounds = f" min {self.low} max {self.high}" if self.kind == "spin" else ""
        return f"option name {self.name} type {self.kind}{default}{bounds}"

    def value(self, text: str) -> Value:
        """What `text` stands for. Raises OptionError if the option does not take it."""
        examples: dict[str, Value] = {"check": False, "spin": 0}
        default = examples.get(self.kind, "")
        option = Option(self.name, default, low=self.low, high=self.high, choices=self.choices)
        value = option.read("" if text == _EMPTY else text)
        if value is None or not text.isprintable():
            raise OptionError(f"{self.name} must be {option.accepts}, not {text!r}")
        return value

    def as_number(self, text: str) -> Option | None:
        """The option with this value as its default, if that is a number.

        UCI has no type for fractions, so engines declare those as strings.
        """
        if self.kind not in ("spin", "string"):
            return None
        value = Option(self.name, 0 if self.kind == "spin" else 0.0).read(text)
        return None if value is None else Option(self.name, value, low=self.low, high=self.high)

    def command(self, text: str) -> str:
        """The line that sets the option."""
        if self.kind == "button":
            return f"setoption name {self.name}"
        value = self.value(text)
        written = str(value).lower() if isinstance(value, bool) else str(value)
        return f"setoption name {self.name} value {written or _EMPTY}"


@dataclass
class GoCommand:
    """A `go` command. `flags` has every keyword that was given, with or without a number."""

    numbers: dict[str, int] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    searchmoves: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, words: Sequence[str]) -> "GoCommand":
        """Unknown words are ignored, as the protocol asks."""
        go, keyword = cls(), ""
        for word in words:
            if word in (*_FLAGS, *_NUMBERS, "searchmoves"):
                keyword = word
                go.flags.add(word)
            elif keyword == "searchmoves":
                go.searchmoves.append(word)
            elif keyword in _NUMBERS and (number := _number(word)) is not None:
                go.numbers[keyword], keyword = number, ""
        return go

    def limits(self, dialect: Dialect, mover: Side) -> Limits:
        positive = {name: max(number, 1) for name, number in self.numbers.items()}
        time = positive["movetime"] / 1000 if "movetime" in positive else None
        limits = Limits(
            time, positive.get("depth"), positive.get("nodes"), mate=positive.get("mate")
        )
        clock = self._clock(dialect, dialect.colours[SIDES.index(mover)])
        # USI's GUIs send a clock of zeros when another limit is meant.
        if clock is None or (dialect.is_usi and clock == Clock(0) and limits != Limits()):
            return limits
        opponent = self._clock(dialect, dialect.colours[1 - SIDES.index(mover)])
        return replace(limits, clock=replace(clock, opponent=opponent))

    def _clock(self, dialect: Dialect, colour: str) -> Clock | None:
        names = (f"{colour}time", f"{colour}inc", "byoyomi")
        if not any(name in self.numbers for name in names):
            return None
        remaining, increment, byoyomi = (self.numbers.get(name, 0) / 1000 for name in names)
        remaining += increment if dialect.is_usi else 0
        return Clock(remaining, increment, byoyomi, self.numbers.get("movestogo") or None)

    @classmethod
    def for_limits(
        cls, limits: Limits, dialect: Dialect, mover: Side, has_movetime: bool
    ) -> "GoCommand":
        """The command that asks an engine to keep to `limits`.

        USI's `mate` is another search altogether, and UCI's may never end if there is no mate.
        """
        if limits.is_mate_alone:
            limits = replace(limits, time=DEFAULT_SECONDS)
        counts = {"depth": limits.depth, "nodes": limits.nodes}
        counts["mate"] = None if dialect.is_usi else limits.mate
        numbers = _time_numbers(limits, dialect, mover, has_movetime)
        numbers |= {name: count for name, count in counts.items() if count is not None}
        return cls(numbers, set() if numbers else {"infinite"})

    def __str__(self) -> str:
        words = ["go", *(flag for flag in _FLAGS if flag in self.flags)]
        words += [f"{name} {number}" for name, number in self.numbers.items()]
        return " ".join([*words, "searchmoves", *self.searchmoves] if self.searchmoves else words)


def _number(word: str) -> int | None:
    try:
        return int(max(min(float(word), _MAX_NUMBER), 0))
    except ValueError:
        return None


def _time_numbers(
    limits: Limits, dialect: Dialect, mover: Side, has_movetime: bool
) -> dict[str, int]:
    """Engines disagree on a clock and a fixed time together, so only the tighter is sent."""
    clock, fixed = limits.clock, limits.time or math.inf
    if clock is not None and clock.budget()[1] <= fixed:
        if dialect.is_usi or not clock.byoyomi:
            return _clock_numbers(clock, dialect, mover)
        fixed = clock.budget()[0]  # UCI has no word for byoyomi
    if fixed == math.inf:
        return {}
    milliseconds = max(_milliseconds(fixed), 1)
    if has_movetime:
        return {"movetime": milliseconds}
    return {"btime": 0, "wtime": 0, "byoyomi": milliseconds}


def _clock_numbers(clock: Clock, dialect: Dialect, mover: Side) -> dict[str, int]:
    both = (clock, clock.opponent or clock)
    sides = list(zip(dialect.colours, both if mover == "first" else both[::-1], strict=True))
    numbers = {}
    for colour, own in sides:
        if dialect.is_usi:
            numbers[f"{colour}time"] = _milliseconds(own.remaining - own.increment)
        else:
            numbers[f"{colour}time"] = max(_milliseconds(own.remaining), 1)  # 0 means no clock
    if clock.increment:
        numbers |= {f"{colour}inc": _milliseconds(own.increment) for colour, own in sides}
    if dialect.is_usi and (clock.byoyomi or not clock.increment):
        numbers["byoyomi"] = _milliseconds(clock.byoyomi)
    return numbers | ({"movestogo": clock.moves_to_go} if clock.moves_to_go else {})


def _milliseconds(seconds: float) -> int:
    return round(min(max(seconds, 0.0) * 1000, 2**31 - 1))


@dataclass(frozen=True)
class Info:
    """What an `info` line reports of a search."""

    counts: dict[str, int]  # those given of depth, seldepth, nodes, hashfull and multipv
    score: Score | None
    pv: list[str]


def read_info(line: str, dialect: Dialect) -> Info:
    fields = " ".join(line.split()).partition(" string")[0]
    counts = {name: int(number) for name, number in _COUNT.findall(fields)}
    return Info(counts, _read_score(fields, dialect), fields.partition(" pv ")[2].split())


def read_move_value(line: str) -> tuple[str, float] | None:
    """Just the first move and the value of an exact score in centipawns. It is quick."""
    found = _MOVE_VALUE.search(line)
    return (found[2], math.tanh(int(found[1]) / _CENTIPAWN_SCALE)) if found else None


def _read_score(fields: str, dialect: Dialect) -> Score | None:
    found = _SCORE.search(fields)
    if found is None or not any(found.groups()):
        return None
    centipawns, sign, digits = found.groups()
    if centipawns is not None:
        return Score(math.tanh(int(centipawns) / _CENTIPAWN_SCALE), int(centipawns) / 100)
    # The sign is read as text: `-0`, `-` and `0` all say that the side to move is mated.
    wins = sign == "+" or (sign == "" and int(digits) > 0)
    result: Result = "win" if wins else "loss"
    if ("upperbound" if wins else "lowerbound") in fields:
        return Score(1.0 if wins else -1.0)
    if not digits:
        return Score.proof(result)
    plies = int(digits) if dialect.is_usi else max(2 * int(digits) - wins, 0)
    # Engines prune, so beyond two plies there may be a quicker mate that they have missed.
    return Score.proof(result, plies, within=plies > 2)


def score_text(score: Score, dialect: Dialect) -> str:
    if score.result is None:
        return f"cp {_centipawns(score)}"
    if score.result == "draw":
        return "cp 0"
    sign = "-" if score.result == "loss" else ""
    if score.plies is None:
        return f"mate {sign or '+'}" if dialect.is_usi else f"cp {sign}{_WIN_OF_UNKNOWN_LENGTH}"
    bound = "" if not score.within else " upperbound" if sign else " lowerbound"
    if dialect.is_usi:
        return f"mate {sign}{score.plies}{bound}"
    return f"mate {sign if score.plies else ''}{(score.plies + 1) // 2}{bound}"


def _centipawns(score: Score) -> int:
    if score.points is None:
        return round(_CENTIPAWN_SCALE * math.atanh(max(min(score.value, 0.9999), -0.9999)))
    return max(min(round(100 * score.points), _MAX_CENTIPAWNS), -_MAX_CENTIPAWNS)


def info_lines(analysis: Analysis, dialect: Dialect, wdl: Wdl | None = None) -> Iterator[str]:
    """An `info` line for each PV. `wdl` gives a score's chances of a win, a draw and a loss.

    En Croissant ignores a score that is a bound, so in UCI such a mate is first sent as centipawns.
    """
    if not has_score(analysis):
        return
    statistics = _statistics(analysis)
    for rank, line in enumerate(analysis.lines, 1):
        score = line.score
        chances = "" if wdl is None else " wdl {} {} {}".format(*wdl(score))
        is_repeated = score.within and not dialect.is_usi
        for shown in [replace(score, plies=None), score] if is_repeated else [score]:
            yield (
                f"info depth {analysis.depth} multipv {rank} score {score_text(shown, dialect)}"
                f"{chances} {statistics} pv {' '.join(line.pv)}"
            )


def _statistics(analysis: Analysis) -> str:
    figures = {
        "seldepth": analysis.seldepth,
        "nodes": analysis.nodes,
        "time": round(1000 * analysis.seconds),
        "nps": round(analysis.nodes / analysis.seconds) if analysis.seconds > 0 else None,
        "hashfull": analysis.hashfull,
        "tbhits": analysis.table_hits or None,
    }
    return " ".join(f"{name} {figure}" for name, figure in figures.items() if figure is not None)
