"""What a client may ask, and the positions that it means. Keys are KataGo's, in camel case."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES, Side
from plyforge.errors import InputError
from plyforge.games.go import states
from plyforge.games.go.points import MAX_SIZE, MIN_SIZE, name_of, point_at, read_point
from plyforge.games.go.rules import SIMPLE_KO
from plyforge.games.go.settings import RULE_SETS, GoSettings
from plyforge.protocols.gtp.go.rules import ALIASES, KO_NAMES, kata_rules, presumed_handicap
from plyforge.search.mcts import PuctConfig

MAX_MOVES, _MAX_KOMI, _MAX_DEPTH = 10_000, 400, 10**9
_SIDES: dict[str, Side] = {"b": "first", "black": "first", "w": "second", "white": "second"}
_X_AND_Y = re.compile(r"\(\s*([0-9]{1,2})\s*,\s*([0-9]{1,2})\s*\)")
_FREE_STONES = {"N": 0, "N-1": 1, "0": math.inf}  # those of a handicap that earn White no point
_KO_RULES = {name: rule for rule, name in KO_NAMES.items()}
_NEW_ZEALAND = {"ko": "SITUATIONAL", "friendlyPassOk": True}
_UNLIKE_OURS: dict[str, dict[str, Any]] = {
    "chinese": {"ko": "SIMPLE"},
    "new-zealand": _NEW_ZEALAND,
    "nz": _NEW_ZEALAND,
}
_TEMPERATURE_PER_NOISE = 4  # KataGo flattens the root's policy by so much for `wideRootNoise`


class QueryError(InputError):
    """A fault in one `field` of a query."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def _side(text: object) -> Side:
    if not isinstance(text, str) or text.lower() not in _SIDES:
        raise ValueError(f'a player is "B" or "W", not {text!r}')
    return _SIDES[text.lower()]


def _half_integer(komi: float) -> float:
    if komi % 0.5:
        raise ValueError("must be an integer or a half-integer")
    return komi


Colour = Annotated[Side, BeforeValidator(_side)]
Placements = Annotated[list[tuple[Colour, str]], Field(max_length=MAX_MOVES)]
BoardSize = Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)]
Bonus = Annotated[Literal["0", "N", "N-1"], BeforeValidator(str)]
Visits = Annotated[int, Field(ge=1, le=2**63)]
Temperature = Annotated[float, Field(ge=0.1, le=100)]  # any colder, and every prior may underflow
Reduction = Annotated[float, Field(ge=0, le=2)]


class Message(BaseModel):
    """Keys that it does not know are kept in `model_extra`, so that the client can be warned."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", allow_inf_nan=False)

    @classmethod
    def read(cls, fields: Mapping[str, object], within: str | None = None) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as errors:
            error = errors.errors()[0]
            where, cause = ".".join(map(str, error["loc"])), error["msg"]
            message = f"{where}: {cause.removeprefix('Value error, ')}"
            raise QueryError(within or str(error["loc"][0]), message) from None


class SearchSettings(Message):
    """Those of KataGo's configuration that have a meaning here."""

    max_visits: Visits = 500
    max_playouts: Visits | None = None
    max_time: float | None = Field(None, ge=0)
    report_analysis_winrates_as: Annotated[
        Literal["BLACK", "WHITE", "SIDETOMOVE"], BeforeValidator(lambda text: str(text).upper())
    ] = "BLACK"
    pv_length: int = Field(15, alias="analysisPVLen", ge=1)
    cpuct_exploration: float | None = Field(None, ge=0, le=1000)
    fpu_reduction_max: Reduction | None = None
    root_fpu_reduction_max: Reduction | None = None
    root_policy_temperature: Temperature = 1.0
    wide_root_noise: float = Field(0.04, ge=0, le=5)
    ignore_pre_root_history: bool = True
    human_profile: str | None = Field(None, alias="humanSLProfile")

    @property
    def visits(self) -> int:
        return min(self.max_visits, self.max_playouts or self.max_visits)

    def applied_to(self, puct: PuctConfig) -> PuctConfig:
        given = {
            "exploration": self.cpuct_exploration,
            "first_play": self.fpu_reduction_max,
            "root_first_play": self.root_fpu_reduction_max,
            "root_softness": self.root_policy_temperature
            * (1 + _TEMPERATURE_PER_NOISE * self.wide_root_noise),
        }
        changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        return replace(puct, **changes)


class KataRules(Message):
    """KataGo's rules, as far as plyforge can play by them."""

    ko: Literal["SIMPLE", "POSITIONAL", "SITUATIONAL"] = "POSITIONAL"
    scoring: Literal["AREA", "TERRITORY"] = "AREA"
    tax: Literal["NONE", "SEKI"] | None = None
    suicide: bool = True
    has_button: Literal[False] = False
    friendly_pass_ok: bool = False
    white_handicap_bonus: Bonus = "0"

    @classmethod
    def of(cls, rules: str | dict[str, Any]) -> Self:
        """From a name or a JSON object."""
        if isinstance(rules, str):
            name = re.sub("[ _]", "-", rules.strip().lower())
            if (ours := ALIASES.get(name, name)) not in RULE_SETS:
                known = ", ".join([*RULE_SETS, *ALIASES])
                raise QueryError("rules", f"the rules {rules!r} are none of {known}")
            rules = kata_rules(ours) | _UNLIKE_OURS.get(name, {})
        return cls.read(rules, "rules")

    def empty_board(self, game: CompiledGame, size: int, komi: float | None) -> CompiledState:
        """Under the nearest of our rule sets, but with this ko rule and this rule for suicide."""
        by_area = "chinese" if self.friendly_pass_ok else "tromp-taylor"
        name = by_area if self.scoring == "AREA" else "japanese"
        if self.tax not in (None, tax := kata_rules(name)["tax"]):
            raise QueryError("rules", f"with {self.scoring} scoring, the tax must be {tax}")
        komi = RULE_SETS[name].komi if komi is None else komi
        pos = states.empty_board(game, GoSettings(size, name, komi=komi)).record
        pos.ko_rule, pos.allows_suicide = _KO_RULES[self.ko], self.suicide
        return game.state_at(pos)


class Restriction(Message):
    player: Colour
    moves: list[str]
    until_depth: int = Field(ge=1, le=_MAX_DEPTH)


class Termination(Message):
    terminate_id: str | None = None
    turn_numbers: list[int] | None = None


class Query(Message):
    """A game, and which of its positions to analyse. Turn N is the one after N moves."""

    id: str
    moves: Placements
    initial_stones: Placements = []
    initial_player: Colour | None = None
    rules: str | dict[str, Any]
    komi: (
        Annotated[float, Field(ge=-_MAX_KOMI, le=_MAX_KOMI), AfterValidator(_half_integer)] | None
    ) = None
    white_handicap_bonus: Bonus | None = None
    board_x_size: BoardSize
    board_y_size: BoardSize
    analyze_turns: list[int] | None = None
    priority: int = 0
    priorities: list[int] | None = None
    avoid_moves: list[Restriction] = []
    allow_moves: list[Restriction] = []
    report_during_search_every: float | None = Field(None, ge=0.001)
    first_report_during_search_after: float | None = Field(None, ge=0.001)

    include_policy: bool = False
    include_ownership: bool = False
    include_ownership_stdev: bool = False
    include_moves_ownership: bool = False
    include_moves_ownership_stdev: bool = False
    include_pv_visits: bool = Field(False, alias="includePVVisits")

    override_settings: dict[str, Any] = {}
    # These settings may also stand in the query itself.
    max_visits: Visits | None = None
    pv_length: int | None = Field(None, alias="analysisPVLen", ge=1)
    root_policy_temperature: Temperature | None = None
    root_fpu_reduction_max: Reduction | None = None

    def settings(self, defaults: Mapping[str, object]) -> SearchSettings:
        own = self.model_dump(
            include=set(SearchSettings.model_fields), by_alias=True, exclude_none=True
        )
        return SearchSettings.read(
            {**defaults, **self.override_settings, **own}, "overrideSettings"
        )

    def turns(self) -> dict[int, int]:
        """The turns to analyse, each with its priority."""
        turns = [len(self.moves)] if self.analyze_turns is None else self.analyze_turns
        if beyond := [turn for turn in turns if not 0 <= turn <= len(self.moves)]:
            raise QueryError(
                "analyzeTurns", f"there is no turn {beyond[0]} in {len(self.moves)} moves"
            )
        if self.priorities is None:
            return dict.fromkeys(turns, self.priority)
        if self.analyze_turns is None or len(self.priorities) != len(turns):
            raise QueryError("priorities", "there must be one for each of analyzeTurns")
        return dict(zip(turns, self.priorities, strict=True))


class QueriedGame:
    """A query's game, checked at once but played out only when one of its turns comes up.

    As in KataGo, either side may move at any time, and a move may break a ko rule.
    """

    def __init__(self, game: CompiledGame, query: Query) -> None:
        self.query, self._size = query, query.board_x_size
        if query.board_y_size != self._size:
            raise QueryError("boardYSize", "the board must be square")
        rules = KataRules.of(query.rules)
        empty = rules.empty_board(game, self._size, query.komi)
        self._free_stones = _FREE_STONES[query.white_handicap_bonus or rules.white_handicap_bonus]
        with _blaming("initialStones"):
            stones = [(side, self._point(text)) for side, text in query.initial_stones]
            black, white = ([point for owner, point in stones if owner == side] for side in SIDES)
            root = states.with_stones(empty, black, white)
        sides = [side for side, _ in query.moves]
        first: Side = sides[0] if sides else "second" if presumed_handicap([root]) else "first"
        self._root = states.with_turn(root, query.initial_player or first)
        with _blaming("moves"):
            self._moves = [self._point(text) for _, text in query.moves]
        for fault in states.find_violations(self._root, sides, self._moves):
            if not fault.is_playable:  # KaTrain looks for these first two words
                move = self._moves[fault.index]
                raise QueryError("moves", f"Illegal move {fault.index}: {move}: {fault.reason}")
        self.avoided = self._read_restrictions()
        """For each side, the depth before which it may not make each move."""

    def state_at(self, turn: int) -> CompiledState:
        """The position after so many moves. White's bonus for a handicap is added to the komi."""
        state = self._line[turn]
        pos = state.record
        pos.komi += max(presumed_handicap(self._line[: turn + 1]) - self._free_stones, 0)
        return states.with_turn(state.edited(pos), state.to_move)

    def cycle_keys(self, turn: int) -> list[int] | None:
        """The boards before a turn to which a long cycle can return, or None under superko.

        A move out of turn is as good as a pass, which a cycle that voids the game cannot hold.
        """
        if self._root.record.ko_rule != SIMPLE_KO:
            return None
        sides = [side for side, _ in self.query.moves]
        start = next((n for n in range(turn - 1, 0, -1) if sides[n] == sides[n - 1]), 0)
        return self._board_keys[start:turn]

    @cached_property
    def _board_keys(self) -> list[int]:
        return [int(state.record.stones_key) for state in self._line]

    @cached_property
    def _line(self) -> list[CompiledState]:
        line = [self._root]
        for (side, _), move in zip(self.query.moves, self._moves, strict=True):
            line.append(states.forced(states.with_turn(line[-1], side), move))
        return line

    def _read_restrictions(self) -> dict[Side, dict[str, int]]:
        query = self.query
        if query.allow_moves and query.avoid_moves:
            raise QueryError("allowMoves", "it cannot be given with avoidMoves")
        if len({each.player for each in query.allow_moves}) < len(query.allow_moves):
            raise QueryError("allowMoves", "it may have only one entry for each player")
        lines = range(1, self._size + 1)
        avoided: dict[Side, dict[str, int]] = {side: {} for side in SIDES}
        for each in query.allow_moves or query.avoid_moves:
            with _blaming("allowMoves" if query.allow_moves else "avoidMoves"):
                moves = set(map(self._point, each.moves))
            if query.allow_moves:
                moves ^= {"pass", *(name_of(point_at(y, x)) for y in lines for x in lines)}
            avoided[each.player] |= dict.fromkeys(moves, each.until_depth)
        return avoided

    def _point(self, text: str) -> str:
        """A move as GTP writes it, or as `(x,y)` from the top left, in its printed form."""
        if not (found := _X_AND_Y.fullmatch(text.strip())):
            try:
                return name_of(read_point(text.strip(), self._size))
            except InputError as error:
                raise InputError(f"cannot read {text!r}: {error}") from None
        x, y = map(int, found.groups())
        if max(x, y) >= self._size:
            raise InputError(f"{text} is off the {self._size}x{self._size} board")
        return name_of(point_at(self._size - y, x + 1))


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise QueryError(field, str(error)) from None
