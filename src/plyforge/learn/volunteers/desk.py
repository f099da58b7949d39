"""The run's side of volunteering: handing out tasks, and auditing the games that come back.

Each volunteer's *suspicion* is a cumulative sum (CUSUM: Page, 1954) of how far their audited
searches exceed an allowance. It stays near zero while they are honest, and however long they have
been, it rises as soon as they stop. While it is high, more of their positions are audited.
"""

import hashlib
import logging
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from random import SystemRandom

from plyforge.errors import InputError
from plyforge.learn.budget import TimeBudget
from plyforge.learn.selfplay.actors import Actor, ActorJob, ActorResult, Backend
from plyforge.learn.selfplay.game_log import log_entry
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.learn.volunteers import audit, protocol
from plyforge.learn.volunteers.audit import Claim, FalseGame
from plyforge.learn.volunteers.protocol import Receipt, Task, Upload
from plyforge.learn.volunteers.roll import Roll, Volunteer
from plyforge.nets.network import Network

_MAX_OPEN_TASKS = 256  # of one volunteer, who may have a thread for each
_MAX_WAITING_ITERATIONS = 4  # of one volunteer's positions, that the trainer has not yet taken
_AUDITED_SHARE, _MIN_AUDITED = 0.01, 8
ALLOWANCE, _MAX_EXCESS = 0.1, 1.0  # for one position
_SUSPECT, GUILTY = 1.0, 12.0
_MAX_REFUSALS = 10

_log = logging.getLogger("plyforge")


def more_suspicion(suspicion: float, excess: float) -> float:
    return max(suspicion + min(excess, _MAX_EXCESS) - ALLOWANCE, 0.0)


class HttpRefusal(InputError):
    def __init__(self, status: HTTPStatus, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def require_welcome(volunteer: Volunteer) -> None:
    if volunteer.standing != "welcome":
        raise HttpRefusal(HTTPStatus.FORBIDDEN, f"{volunteer.name} has been {volunteer.standing}")


class _Edition:
    """One iteration's job, as it is given out. `positions` were collected before it."""

    def __init__(self, job: ActorJob, positions: int) -> None:
        self.job, self.positions = replace(job, archive=()), positions

    @cached_property
    def file(self) -> bytes:
        """Its card leaves out the run's settings, which may name the owner's folders."""
        model = self.job.model
        made = {key: value for key, value in model.card.made.items() if key != "settings"}
        return replace(model, card=replace(model.card, made=made)).to_bytes()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.file).hexdigest()


@dataclass
class _OpenTask:
    edition: _Edition
    games: int
    received: set[int] = field(default_factory=set)


class VolunteerDesk:
    """A backend that adds volunteers' games to those of a `local` one. Any thread may call it."""

    def __init__(self, roll: Roll, local: Backend) -> None:
        self.roll, self._local = roll, local
        self._lock, self._auditing = threading.Lock(), threading.Lock()
        self._edition: _Edition | None = None
        self._tasks: dict[int, dict[int, _OpenTask]] = defaultdict(dict)  # by volunteer and seed
        self._waiting: list[ActorResult] = []
        self._positions = self._last_intake = 0
        self._auditor: tuple[_Edition, Network] | None = None

    def play(
        self, job: ActorJob, actors: dict[int, Actor], budget: TimeBudget, learn: Callable[[], None]
    ) -> list[ActorResult]:
        """The run plays for itself only if the volunteers have not supplied an iteration."""
        if self._edition is None:
            self._rules = protocol.fingerprint(job.game)
        with self._lock:
            self._edition = _Edition(job, self._positions)
            is_supplied = sum(len(result.samples) for result in self._waiting) >= job.recipe.moves
        results = [] if is_supplied else self._local.play(job, actors, budget, learn)
        withdrawn = {each.number for each in self.roll.withdrawn()}
        with self._lock:
            results += [result for result in self._waiting if result.volunteer not in withdrawn]
            self._waiting = []
            self._last_intake = sum(len(result.samples) for result in results)
            self._positions += self._last_intake
            self._drop_lapsed_tasks(job.recipe.window)
        return results

    def _drop_lapsed_tasks(self, window: int) -> None:
        """A task lapses once the games of its network would have left the replay buffer."""
        for tasks in self._tasks.values():
            for seed, task in list(tasks.items()):
                if self._positions - task.edition.positions > window:
                    del tasks[seed]

    def is_ahead(self) -> bool:
        with self._lock:
            return sum(len(result.samples) for result in self._waiting) > self._last_intake

    def close(self) -> None:
        self._local.close()

    def task_for(self, volunteer: Volunteer) -> Task:
        seed = secrets.randbits(53)  # as much as every reader of JSON keeps
        with self._lock:
            edition = self._require_room(volunteer)
            game, recipe = edition.job.game, edition.job.recipe
            tasks = self._tasks[volunteer.number]
            tasks[seed] = _OpenTask(edition, min(2 * recipe.width, protocol.MAX_GAMES))
            if len(tasks) > _MAX_OPEN_TASKS:
                del tasks[next(iter(tasks))]
            games = tasks[seed].games
        return Task(
            version=protocol.VERSION,
            seed=seed,
            games=games,
            game=game.name,
            options=game.options,
            rules=self._rules,
            settings={k: v for k, v in recipe.to_json().items() if k != "opponents"},
            network=edition.digest,
        )

    def _require_room(self, volunteer: Volunteer) -> _Edition:
        """The newest edition, unless the trainer has too much of the volunteer's still to take."""
        own = [result for result in self._waiting if result.volunteer == volunteer.number]
        waiting, edition = sum(len(r.samples) + len(r.games) for r in own), self._edition
        if edition is None or waiting > _MAX_WAITING_ITERATIONS * edition.job.recipe.moves:
            raise HttpRefusal(HTTPStatus.TOO_MANY_REQUESTS, "the trainer is not ready for more")
        return edition

    def network_for(self, volunteer: Volunteer, digest: str) -> bytes:
        with self._lock:
            editions = [task.edition for task in self._tasks[volunteer.number].values()]
        for edition in reversed(editions):
            if edition.digest == digest:
                return edition.file
        raise HttpRefusal(HTTPStatus.GONE, "no task of yours has that network")

    def receive(self, volunteer: Volunteer, upload: Upload) -> Receipt:
        """Either all of an upload's new games are taken, or none."""
        with self._auditing:
            require_welcome(volunteer := self.roll.named(volunteer.name))  # after any wait
            with self._lock:
                self._require_room(volunteer)
                task = self._tasks[volunteer.number].get(upload.seed)
            if task is None:
                raise HttpRefusal(HTTPStatus.GONE, "that task has lapsed, or was never yours")
            new = {sent.number: sent for sent in upload.games if sent.number not in task.received}
            try:
                result = self._checked(volunteer, task, upload.seed, new)
            except FalseGame as error:
                raise self.refuse(volunteer, str(error)) from None
            task.received.update(new)
            with self._lock:
                self._waiting += [result] * bool(new)
        return Receipt(accepted=len(new), repeated=len(upload.games) - len(new))

    def refuse(self, volunteer: Volunteer, cause: str) -> HttpRefusal:
        """Count a false upload. Many, or a failed audit, bar the volunteer."""
        self.roll.count_refusal(volunteer.number)
        _log.warning("Refused games from %s: %s", volunteer.name, cause)
        now = self.roll.named(volunteer.name)
        if now.standing == "welcome" and (now.suspicion >= GUILTY or now.refused >= _MAX_REFUSALS):
            self.roll.set_standing(now.number, "barred")
            _log.warning(
                "%s is barred; `plyforge volunteers --withdraw` drops their games", now.name
            )
        return HttpRefusal(HTTPStatus.UNPROCESSABLE_ENTITY, cause)

    def _checked(
        self, volunteer: Volunteer, task: _OpenTask, seed: int, games: dict[int, protocol.SentGame]
    ) -> ActorResult:
        job = replace(task.edition.job, seed=seed)
        if max(games, default=0) >= task.games:
            raise FalseGame(f"the task has only {task.games} games")
        if self._auditor is None or self._auditor[0] is not task.edition:
            self._auditor = task.edition, job.network()
        network = self._auditor[1]
        replays = [audit.replayed(sent, job, network) for sent in games.values()]
        self._audit(volunteer, [claim for _, claims in replays for claim in claims], job, network)
        codec, episodes = SampleCodec(network.encoding, job.recipe), [game for game, _ in replays]
        entries = [log_entry(episode) | {"volunteer": volunteer.name} for episode in episodes]
        samples = [sample for episode in episodes for sample in codec.samples(episode)]
        return ActorResult(None, entries, samples, 0, volunteer=volunteer.number)

    def _audit(
        self, volunteer: Volunteer, claims: list[Claim], job: ActorJob, network: Network
    ) -> None:
        """Test more and more claims, until they clear the volunteer or show them to be false."""
        SystemRandom().shuffle(claims)
        suspicion, count = (
            volunteer.suspicion,
            max(round(_AUDITED_SHARE * len(claims)), _MIN_AUDITED),
        )
        while claims and suspicion < GUILTY:
            sample, claims, count = claims[:count], claims[count:], 2 * count
            for excess in audit.excesses(sample, job, network, secrets.randbits(62)):
                suspicion = more_suspicion(suspicion, excess)
            if suspicion < _SUSPECT:
                break
        self.roll.set_suspicion(volunteer.number, suspicion)
        if suspicion >= GUILTY:
            raise FalseGame("its searches are not what the task's network finds")
