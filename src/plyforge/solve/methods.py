"""Choosing how to solve a position. `solution` is the one call; a `Solver` serves many."""

import math
import pkgutil
import threading
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, cast

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State, require_state
from plyforge.core.memory import free_memory
from plyforge.core.options import unknown
from plyforge.core.threads import MAX_THREADS
from plyforge.errors import InputError, OptionError
from plyforge.games.catalog import as_game
from plyforge.jit import offers
from plyforge.solve.alphabeta import AlphaBetaSolver, solve_plainly
from plyforge.solve.proof.proofs import read_proof
from plyforge.solve.prover import Prover, verified
from plyforge.solve.solution import Budget, Solution, solution_of_move, sort_key, terminal_solution
from plyforge.solve.tablebase import Endgames, open_endgames
from plyforge.solve.tablebase.catalog import require_endgames
from plyforge.solve.whole.compiled import WholeGameSolver, has_graph
from plyforge.solve.whole.expected import ExpectedValueSolver
from plyforge.solve.whole.plain import PlainWholeSolver

METHODS = ("auto", "alphabeta", "whole", "proof", "checks")
_USUAL_MEGABYTES = {"special": 256, "alphabeta": 256, "proof": 256, "whole": 1024}
_NODES_FOR_A_DISTANCE = 200_000

Method = Callable[[State, Budget], Solution]


class _Attempt(NamedTuple):
    """A method to try, with a share of the time and nodes that are left, and at most `nodes`."""

    method: str
    share: float = 1.0
    nodes: int = Budget.nodes

    def briefly(self) -> "_Attempt":
        return self._replace(share=0.3, nodes=3_000_000)


def solution(
    state: State,
    *,
    time: float | None = None,
    nodes: int | None = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> Solution:
    """Solve a position of any game exactly, or say that it is not proven and what is known.

    It goes on until it has a proof, a limit is reached or `stop` is set. In a game with dice it
    gives the exact expected value. The other keywords are the settings of `Solver`.
    """
    require_state(state)
    return Solver(state.game, **settings).solve(state, time=time, nodes=nodes, stop=stop)


@dataclass
class Solver:
    """Solves positions of one game, and keeps its tables from one to the next.

    `method` is one of METHODS. `memory` is the megabytes for all its tables together.
    `book` allows a special solver's opening book, and the endgame tables, with any in `endgames`.
    """

    game: Game
    _: KW_ONLY
    method: str = "auto"
    threads: int = 1
    memory: int | None = None
    book: bool = True
    endgames: Path | str | None = None

    def __post_init__(self) -> None:
        self.game = as_game(self.game)
        if self.endgames and not self.book:
            raise OptionError("with the book switched off, the endgame tables would not be used")
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if not 1 <= self.threads <= MAX_THREADS:
            raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {self.threads}")
        if self.memory is not None and not 2 <= self.memory <= 2**20:
            raise OptionError(f"memory must be from 2 to {2**20} megabytes, not {self.memory}")
        self._attempts = self._plan()
        self._megabytes = self._share_memory()
        self._methods: dict[str, Method] = {}

    def solve(
        self,
        state: State,
        *,
        time: float | None = None,
        nodes: int | None = None,
        stop: threading.Event | None = None,
    ) -> Solution:
        """As `solution`. Compiling counts neither in `time` nor in the answer's `seconds`."""
        require_state(state)
        if state.game != self.game:
            raise InputError(f"this solver is for {self.game.spec}, not {state.game.spec}")
        budget = Budget.of(time, nodes, stop)
        if state.outcome is not None:
            return terminal_solution(state)
        best, spent, seconds = Solution(), 0, 0.0
        for name, share, max_nodes in self._attempts:
            method, started = self._ready(name), perf_counter()
            deadline = started + share * ((time or math.inf) - seconds)
            allowed = max(min(int(share * (budget.nodes - spent)), max_nodes), 1)
            found = method(state, Budget(deadline, allowed, budget.stop))
            spent, seconds = spent + found.nodes, seconds + perf_counter() - started
            best = found if found.score.proven or found.depth >= best.depth else best
            if found.score.proven or budget.stop.is_set():
                break
        return replace(best, nodes=spent, seconds=seconds)

    def solve_moves(
        self,
        state: State,
        *,
        time: float | None = None,
        nodes: int | None = None,
        stop: threading.Event | None = None,
    ) -> list[Solution]:
        """What each legal move is worth to the mover, best first. Each move gets the limits."""
        state.require_choice()
        solve = partial(self.solve, time=time, nodes=nodes, stop=stop)
        # With chance, one graph serves all the moves, and breaks a tie between them.
        shared = solve(state) if self.game.has_chance else Solution()
        moves = sorted(state.legal_moves(), key=lambda move: move != shared.move)
        solved = [solution_of_move(state, move, solve(state.play(move))) for move in moves]
        nodes, seconds = solved[0].nodes + shared.nodes, solved[0].seconds + shared.seconds
        solved[0] = replace(solved[0], nodes=nodes, seconds=seconds)
        return sorted(solved, key=sort_key, reverse=True)

    def verify(self, path: Path | str) -> Solution:
        """What a saved proof shows of its position. Raises ProofError if it does not hold."""
        self.game.require_no_chance("the proof checker")
        return verified(read_proof(path, self.game), self._tables, Budget())

    def _plan(self) -> list[_Attempt]:
        """The methods to try, in order."""
        if self.game.has_chance:
            return self._plan_for_chance()
        if not isinstance(self.game, CompiledGame):
            return self._plan_for_plain_rules()
        search, graph, proof, checks = map(_Attempt, ("alphabeta", "whole", "proof", "checks"))
        tables = [_Attempt("tables")] if self._tables else []
        if self.method == "whole" and not has_graph(self.game):
            raise InputError(
                f"{self.game.name} cannot be solved whole: its moves depend on history"
            )
        if self.method != "auto":
            uses_tables = self.method == "proof" and self._proofs_end_in_tables
            return [*tables, proof] if uses_tables else [_Attempt(self.method)]
        if self.game.description.solver:
            return [_Attempt("special")]
        if not has_graph(self.game):
            return [search]
        if self._proofs_end_in_tables:
            return [*tables, search.briefly(), proof]
        # Alpha-beta gives distances, proof search reaches long forced wins, and only the graph
        # proves a draw where play can go round in circles.
        forced = [checks.briefly()] if offers(self.game.Position, contract.threatened) else []
        small_graph = _Attempt("whole", share=0.05, nodes=100_000)
        full = [graph._replace(share=0.3), search]
        return [*tables, small_graph, search.briefly(), *forced, proof.briefly(), *full]

    def _plan_for_chance(self) -> list[_Attempt]:
        if self.method not in ("auto", "whole"):
            self.game.require_no_chance(f"the method {self.method}")
        if self.endgames:
            self.game.require_no_chance("an endgame tablebase")
        game = self.game
        if isinstance(game, CompiledGame) and (game.constants.repetitions or not has_graph(game)):
            raise InputError(
                f"{game.name} cannot be solved: it has both chance and a rule about repetition, "
                "so a position's expected value depends on its history"
            )
        return [_Attempt("whole")]

    def _plan_for_plain_rules(self) -> list[_Attempt]:
        if self.method in ("proof", "checks"):
            raise InputError(f"proof-number search needs compiled rules; {self.game.name} has none")
        if self.method != "auto":
            return [_Attempt(self.method)]
        return [_Attempt("alphabeta", 0.3, 20_000), _Attempt("whole", 0.5), _Attempt("alphabeta")]

    def _share_memory(self) -> dict[str, int]:
        """Each method's megabytes. Together they are never so many that the system runs out."""
        names = {"proof" if name == "checks" else name for name, _, _ in self._attempts}
        usual = {name: _USUAL_MEGABYTES[name] for name in names & _USUAL_MEGABYTES.keys()}
        wanted = sum(usual.values())
        total = int(min(self.memory or wanted, 0.8 * free_memory() / 2**20))
        return {name: max(total * share // wanted, 1) for name, share in usual.items()}

    def _ready(self, name: str) -> Method:
        """A method, which is compiled and given its memory when it is first needed."""
        if name not in self._methods:
            self._methods[name] = self._make(name)
        return self._methods[name]

    def _make(self, name: str) -> Method:
        game, megabytes = self.game, self._megabytes.get(name, 0)
        if game.has_chance:
            return ExpectedValueSolver(game, megabytes).solve
        if not isinstance(game, CompiledGame):
            return PlainWholeSolver(megabytes).solve if name == "whole" else solve_plainly
        match name:
            case "special":
                solver_class = pkgutil.resolve_name(cast(str, game.description.solver))
                return cast(Method, solver_class(game, self.threads, megabytes, self.book).solve)
            case "alphabeta":
                probes = self.method == "auto" and not self._proofs_end_in_tables
                probed = self._tables if probes else None
                return AlphaBetaSolver(game, self.threads, megabytes, probed).solve
            case "whole":
                return WholeGameSolver(game, megabytes).solve
            case "tables":
                tables = cast(Endgames, self._tables)
                tables.prepare()
                if self._proofs_end_in_tables:
                    return lambda state, _: _probe_tables(tables, state)
                return partial(_probe_tables_with_distance, tables, self._ready("alphabeta"))
        return self._prover.solve_by_checks if name == "checks" else self._prover.solve

    @cached_property
    def _tables(self) -> Endgames | None:
        if not self.book:
            return None
        return (require_endgames if self.endgames else open_endgames)(self.game, self.endgames)

    @property
    def _proofs_end_in_tables(self) -> bool:
        """Whether proof search probes the tables. Otherwise it is alpha-beta that does."""
        return self._tables is not None and self._tables._proof_evaluator() is not None

    @cached_property
    def _prover(self) -> Prover:
        return Prover(cast(CompiledGame, self.game), self._megabytes["proof"], self._tables)


def _probe_tables(tables: Endgames, state: State) -> Solution:
    verdict = tables.verdict(state)
    if verdict is None:
        return Solution(method="tables")
    return Solution(verdict.score, verdict.pv, "tables", depth=verdict.depth, nodes=verdict.nodes)


def _probe_tables_with_distance(
    tables: Endgames, search: Method, state: State, budget: Budget
) -> Solution:
    """Where the tables know who wins but not how soon, a brief search may tell."""
    found = _probe_tables(tables, state)
    if found.score.result in (None, "draw") or found.score.plies is not None:
        return found
    searched = search(state, replace(budget, nodes=min(budget.nodes, _NODES_FOR_A_DISTANCE)))
    return searched if searched.score.plies else replace(found, nodes=searched.nodes)
