"""Filling the dame of a finished game, and making the reinforcements that this forces (teire).

The sides fill in turn. After each stone, any chain that could now be captured, or be left in seki,
is defended at once. No living stone is captured and no dead one is revived.

The players stopped because they saw nothing more to gain. So a side keeps a forcing move that it
has from the start (its sente privilege), but it is denied any other point, which only a careless
order of filling could give it. Nor does a side get both of two connections that are miai.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position, other
from plyforge.games.go.counting.territory import Stone, TerritoryBoard
from plyforge.games.go.life import capturing
from plyforge.games.go.life.capturing import nearby_points
from plyforge.games.go.life.reading import ReadingQuery, read
from plyforge.games.go.life.zones import ATTACKER, DEFENDER
from plyforge.games.go.points import NOWHERE
from plyforge.jit import announcing

T = TypeVar("T")

_NODES = 4_000
_FEW_LIBERTIES = 2
_SMALL_GAIN = 2  # points; a move that encloses more is closing a border
_MAX_DAME_PER_LINE, _MAX_DAME_ON_SMALL_BOARD = 2, 14


class _DameValue(NamedTuple):
    """The points that filling a dame encloses, and the points that the forced reply costs."""

    enclosed: int
    forced: int


@dataclass(frozen=True)
class DameFilling:
    """`capturable` stones were taken to be alive, but can be captured even if they move first."""

    moves: Sequence[Stone]
    capturable: frozenset[int]
    dame_left: int  # not counting those of a seki


def fill(pos: Position) -> DameFilling | None:
    """Play out the dame around the stones that `pos.dead` leaves alive.

    None if so much is open that the game cannot be called finished.
    """
    most = max(_MAX_DAME_PER_LINE * pos.size, _MAX_DAME_ON_SMALL_BOARD)
    with announcing("life and death in go"):
        board = TerritoryBoard(pos)
        filling = _DameFiller(board).run() if len(board.frontier()) <= most else None
    return filling if filling and filling.dame_left <= most else None


class _DameFiller:
    def __init__(self, board: TerritoryBoard) -> None:
        self._start = self._board = board
        self._disputed = board.disputed()
        self._moves: list[Stone] = []
        self._teire: list[Stone] = []  # those of the moves that cost a point
        self._privileges: set[Stone] = set()
        self._in_seki: set[int] = set()  # stones that need only avoid capture
        self._capturable: set[int] = set()
        self._exempt: set[int] = set()  # weak for reasons other than dame, so they get no teire
        self._winners: dict[tuple[bytes, int, int], int] = {}
        self._cache: dict[tuple[object, ...], tuple[Any, set[int]]] = {}
        self._dependencies: set[int] = set()

    def run(self) -> DameFilling:
        start, colour, passes = self._start, self._start.pos.mover, 0
        self._classify_weak_chains()
        self._defend(other.function(colour))
        for side in (BLACK, WHITE):
            self._record_privileges(side)
        gains_before = {side: self._gains(side) for side in (BLACK, WHITE)}
        while passes < 2:
            enemy = other.function(colour)
            if point := self._best_dame(colour, gains_before[enemy]):
                passes, gains_before[colour] = 0, self._gains(colour)
                self._play(Stone(point, colour))
                if self._defend(enemy):
                    self._record_privileges(colour)
                    continue
            else:
                passes = 0 if passes and self._fill_awkward_dame() else passes + 1
            colour = enemy
        self._remove_needless_teire()

        # Stones that can be taken still live in seki if taking them would kill the taker.
        partners = start.on(start.beside(self._in_seki - self._capturable))
        capturable = frozenset(self._capturable).difference(*map(start.stones, partners))
        left = [p for p in self._board.dame if not start.neighbours[p] & self._in_seki]
        return DameFilling(self._moves, capturable, len(left))

    def _play(self, move: Stone) -> None:
        before, after = self._board, self._board.after(move)
        assert after is not None
        gain = after.lead(move.colour) - before.lead(move.colour)
        is_local = gain <= 0 and after.dead == before.dead
        self._cache = {
            key: (answer, dependencies)
            for key, (answer, dependencies) in self._cache.items()
            if is_local and move.point not in dependencies
        }
        self._board = after
        self._moves.append(move)
        self._teire += [move] if gain < 0 else []

    # Reading

    def _cached(self, compute: Callable[..., T], *arguments: int) -> T:
        """A result stays valid until a stone is played on one of the points that it depended on."""
        if (key := (compute, *arguments)) not in self._cache:
            self._dependencies = set()
            self._cache[key] = compute(*arguments), set(self._dependencies)
        answer: T = self._cache[key][0]
        return answer

    def _is_safe(self, head: int) -> bool:
        return self._survives(self._board, head)

    def _all_survive(self, board: TerritoryBoard, points: Iterable[int], colour: int) -> bool:
        return all(self._survives(board, head) for head in board.living(points, colour))

    def _survives(self, board: TerritoryBoard, head: int, mover: int = ATTACKER) -> bool:
        """Whether a living chain can be kept safe. A fight too long to read counts as safe.

        With the attacker to move, its neighbours must be safe too, since a double atari is also a
        threat.
        """
        stones = board.stones(head)
        self._dependencies |= board.liberties(head)
        if board.liberty_counts[head] > capturing.MAX_LIBERTIES or stones & self._capturable:
            return True
        if stones & self._exempt or capturing.is_expendable(board, board.owners, head):
            return True
        empty = nearby_points(board, head)
        self._dependencies |= empty
        for chain in board.on(board.beside(empty | stones)):
            if board.liberty_counts[chain] < capturing.MAX_LIBERTIES:
                self._dependencies |= board.liberties(chain)
        prover = ATTACKER if stones & self._in_seki else DEFENDER
        is_alone = prover == ATTACKER or mover == DEFENDER
        spared = board.neighbours.keys() if is_alone else self._in_seki | self._exempt
        if (zone := capturing.zone_around(board, board.owners, head, empty, spared)) is None:
            return True
        if (fight := (bytes(zone), mover, prover)) not in self._winners:
            winner = read(zone, ReadingQuery(mover, prover), _NODES)
            self._winners[fight] = DEFENDER if winner is None else winner
        return self._winners[fight] == DEFENDER

    def _classify_weak_chains(self) -> None:
        """Find the chains that are unsafe from the start for a reason that no teire would mend."""
        board = self._board
        for head in board.all():
            if head in board.dead or self._cached(self._is_safe, head):
                continue
            stones, is_short = board.stones(head), board.liberty_counts[head] <= _FEW_LIBERTIES
            if not self._survives(board, head, DEFENDER):
                self._in_seki |= stones
                if not self._survives(board, head, DEFENDER):
                    self._capturable |= stones
                elif not self._survives(board, head):
                    self._exempt |= stones  # a move to complete a seki would only take a dame
            elif not is_short and nearby_points(board, head).isdisjoint(self._frontier()):
                self._exempt |= stones
        if self._in_seki or self._exempt:
            self._cache.clear()

    # Defending

    def _defend(self, first: int) -> bool:
        """Let both sides defend, and say whether the first had to."""
        played = len(self._moves)
        for colour in (first, other.function(first)):
            while point := self._best_defence(colour):
                self._play(Stone(point, colour))
        return any(move.colour == first for move in self._moves[played:])

    def _best_defence(self, colour: int) -> int:
        """The point that saves the most stones at the least cost, or NOWHERE.

        It is never in the opponent's territory, all of which a living stone would turn into dame.
        """
        board, enemy = self._board, other.function(colour)
        heads = board.living(board.neighbours, colour)
        unsafe = (head for head in heads if not self._cached(self._is_safe, head))
        threatened = {head: nearby_points(board, head) for head in unsafe}
        scores, boards = {}, {}
        for point in sorted(set().union(*threatened.values())):
            if board.owners[point] == enemy or (after := board.after(Stone(point, colour))) is None:
                continue
            near = [head for head, points in threatened.items() if point in points]
            saved = [head for head in near if self._survives(after, after.heads[head])]
            if saved and self._survives(after, after.heads[point]):
                scores[point] = sum(len(board.stones(head)) for head in saved), after.lead(colour)
                boards[point] = after, saved

        def solidity(point: int) -> tuple[bool, int]:
            after, saved = boards[point]
            filled = self._with_dame_filled_near(after, point)
            lasts = self._all_survive(filled, [*saved, point], colour)
            return lasts, after.liberty_counts[after.heads[point]]

        tied = [point for point in scores if scores[point] == max(scores.values())]
        return max(tied, key=solidity) if len(tied) > 1 else next(iter(tied), NOWHERE)

    def _with_dame_filled_near(self, board: TerritoryBoard, stone: int) -> TerritoryBoard:
        """The board with the opponent's stones on the dame near a stone."""
        enemy = other.function(board.colours[stone])
        for point in sorted(nearby_points(board, board.heads[stone]).intersection(board.dame)):
            after = board.after(Stone(point, enemy))
            if after is not None and after.liberty_counts[after.heads[point]] > 1:
                board = after
        return board

    def _remove_needless_teire(self) -> None:
        """With every dame filled, a defence may prove needless, or one may do the work of two."""
        for move in list(self._teire):
            self._replace([move], [])
        for first, second in itertools.combinations(list(self._teire), 2):
            board = self._board
            if first.colour != second.colour or not {first, second} <= set(self._teire):
                continue
            near_first, near_second = (
                board.beside(board.beside([move.point])) | board.beside([move.point])
                for move in (first, second)
            )
            for point in sorted(near_first & near_second):
                is_own = board.colours[point] == EMPTY and board.owners[point] == first.colour
                if is_own and self._replace([first, second], [Stone(point, first.colour)]):
                    break

    def _replace(self, old: list[Stone], new: list[Stone]) -> bool:
        """Replay the filling with other teire, and keep it if it is safe and costs fewer points."""
        colour, points = old[0].colour, [move.point for move in old]
        moves = new + [move for move in self._moves if move not in old]
        board = self._start.after(*moves)
        if board is None or board.lead(colour) <= self._board.lead(colour):
            return False
        near = board.beside(board.empty(board.beside(points)) | set(points))
        # The nearest chains come first only because they are the likeliest to fail.
        if not all(self._all_survive(board, part, colour) for part in (near, board.neighbours)):
            return False
        self._board, self._moves = board, moves
        self._teire = new + [move for move in self._teire if move not in old]
        return True

    # Filling

    def _fill_awkward_dame(self) -> bool:
        """Fill a dame that needs an approach move. Only those of a seki may stay open."""
        board = self._board
        for point in self._frontier():
            if board.neighbours[point] & self._in_seki:
                continue
            heads = board.on(board.neighbours[point])
            near = {p for head in heads for p in nearby_points(board, head)}
            approaches = [[Stone(p, board.owners[p])] for p in sorted(near.difference(board.dame))]
            for approach, colour in itertools.product([[], *approaches], (BLACK, WHITE)):
                if self._try([*approach, Stone(point, colour)]):
                    return True
        return False

    def _try(self, moves: list[Stone]) -> bool:
        """Play some moves and the defences that they need, unless a chain is then left unsafe."""
        before, last = (self._board, list(self._moves), list(self._teire), self._cache), moves[-1]
        if self._board.after(*moves) is None:
            return False
        for move in moves:
            self._play(move)
        self._defend(last.colour)
        near = self._board.neighbours[last.point] | {last.point}
        if all(self._all_survive(self._board, near, side) for side in (BLACK, WHITE)):
            return True
        self._board, self._moves, self._teire, self._cache = before
        return False

    def _record_privileges(self, colour: int) -> None:
        gains = self._gains(colour)
        self._privileges |= {Stone(point, colour) for point in gains if gains[point].forced}

    def _best_dame(self, colour: int, their_gains_before: dict[int, _DameValue]) -> int:
        """Prefer a reply to the last stone's threat, then points, then miai, then connections."""
        board, enemy, nothing = self._board, other.function(colour), _DameValue(0, 0)
        own, theirs, miai = self._gains(colour), self._gains(enemy), self._miai(enemy)

        def priority(point: int) -> tuple[bool, int, bool, int, int, bool]:
            gain, threat = own[point], theirs.get(point, nothing)
            is_urgent = threat.enclosed > their_gains_before.get(point, nothing).enclosed
            value = threat.enclosed + gain.enclosed * (1 if gain.enclosed > _SMALL_GAIN else -1)
            if threat.forced:
                is_denied = Stone(point, enemy) not in self._privileges
                is_urgent, value = is_urgent or is_denied, value + (1 if is_denied else -1)
            if gain.forced:
                value += 1 if Stone(point, colour) in self._privileges else -1
            friends, enemies = (board.living(board.neighbours[point], c) for c in (colour, enemy))
            joins = (len(friends) > 1) - (len(enemies) > 1)
            sides = bool(friends) + bool(enemies)
            return is_urgent, value, point in miai, sides, joins, bool(friends)

        return max(own, key=priority, default=NOWHERE)

    def _miai(self, enemy: int) -> set[int]:
        """The other cutting points of the chains that the opponent's last stone joined or touched.

        A side that takes two of them in a row may save a teire, or force one, unfairly.
        """
        board = self._board
        if not self._moves or (last := self._moves[-1]).colour != enemy:
            return set()
        return {
            point
            for head in board.on(board.neighbours[last.point] | {last.point})
            for point in board.liberties(head)
            if len(board.living(board.neighbours[point], board.colours[head])) > 1
        }

    def _frontier(self) -> list[int]:
        return [point for point in self._board.frontier() if point not in self._disputed]

    def _gains(self, colour: int) -> dict[int, _DameValue]:
        """The dame that a side can fill safely and without loss."""
        gains = {point: self._cached(self._gain, point, colour) for point in self._frontier()}
        return {point: gain for point, gain in gains.items() if gain and sum(gain) >= 0}

    def _gain(self, point: int, colour: int) -> _DameValue | None:
        board, enemy = self._board, other.function(colour)
        self._dependencies |= board.space(point)
        for chain in board.on(board.neighbours[point]):
            self._dependencies |= board.liberties(chain)
        after = board.after(Stone(point, colour))
        if after is None or after.stones(after.heads[point]) & self._capturable:
            return None
        if not self._survives(after, after.heads[point]):
            return None
        enclosed = after.lead(colour) - board.lead(colour)
        enemies = after.living(board.neighbours[point], enemy)
        threatened = [head for head in enemies if not self._survives(after, head)]
        if not threatened:
            return _DameValue(enclosed, 0)
        for answer in sorted(nearby_points(after, threatened[0]).intersection(after.dame)):
            answered = after.after(Stone(answer, enemy))
            if answered and self._all_survive(answered, [*threatened, answer], enemy):
                return _DameValue(enclosed, answered.lead(colour) - after.lead(colour))
        return _DameValue(enclosed, 1)
