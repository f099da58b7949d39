"""What the shogi formats share in reading and in writing: the start, the moves and the result."""

import re
from abc import abstractmethod

from plyforge.core.game import Game, Outcome, Side, State, other_side
from plyforge.errors import MoveError
from plyforge.games import catalog
from plyforge.games.shogi import japanese
from plyforge.games.shogi.sfen import ShogiSetup
from plyforge.records import tags
from plyforge.records.errors import excerpt
from plyforge.records.model import ENDING, GameRecord, Node
from plyforge.records.parsed import ParsedGame, expected_game, replay
from plyforge.records.shogi import endings


class ParsedShogiGame(ParsedGame):
    """A format supplies the starting position, and says what a move and an ending mean."""

    is_japanese = True
    """Whether the file's moves are in Japanese, which is then the default notation for them."""

    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.last = self.root

    @abstractmethod
    def setup(self) -> ShogiSetup: ...

    def usi(self, state: State, text: str) -> str:
        """A move as the file has it, in USI notation."""
        return japanese.read(state, text)

    @abstractmethod
    def resolve_ending(self, node: Node, to_move: Side) -> str:
        """The word in `endings.ENDINGS` for an ending as the file has it."""

    def add_move(self, text: str, line: int) -> None:
        self.last = self.add_node(self.last, text, line)

    def add_ending(self, text: str, line: int) -> None:
        self.last = self.add_node(self.last, None, line)
        self.last.extras = {ENDING: [text]}

    def add_comment_line(self, text: str) -> None:
        self.add_comment(self.last, text.rstrip())

    def resolve(self, wanted: Game | None) -> State:
        game = expected_game("shogi", wanted)
        if self.is_japanese and not game.display:
            game = catalog.game(game.spec, notation="japanese")
        start = game.position(self.setup().sfen)
        self.join_comments()
        # The result is resolved first, since a game may end in an illegal move that is cut off.
        waiting = [(self.root, start.to_move)]
        while waiting:
            node, to_move = waiting.pop()
            if node.move is None and node.extras and ENDING in node.extras:
                node.extras[ENDING] = [self.resolve_ending(node, to_move)]
            after = to_move if node.move is None else other_side(to_move)
            waiting += [(child, after) for child in node.children]
        if (outcome := _stated_outcome(self.root, start)) is not None:
            self.tags = self.tags | tags.outcome_tags(start.game, outcome) | self.tags
        end = replay(self, start, self._step)
        self._drop_implied_ending(end)
        return start

    def _step(self, state: State, node: Node) -> State:
        if endings.word_of(node) == endings.DECLARATION and "win" in state.legal_moves():
            extras = {k: v for k, v in (node.extras or {}).items() if k != ENDING}
            node.move, node.extras = "win", extras or None
            return state.play("win")
        if node.move is None:
            return state
        try:
            return state.play(self.usi(state, node.move))
        except MoveError as error:
            number, cause = len(state.moves) + 1, str(error).rpartition("': ")[2]
            raise type(error)(f"cannot play move {number}, {excerpt(node.move)}: {cause}") from None

    def _drop_implied_ending(self, end: State) -> None:
        """Remove a last node that says no more about the ending than the tags do."""
        *_, parent, last = self.root, self.root, *self.root.main_line()
        word = endings.word_for(tags.outcome_of(end.game, self.tags), end.to_move)
        if parent.children == [last] == [Node(extras={ENDING: [word]})]:
            parent.children = []


def _stated_outcome(root: Node, start: State) -> Outcome | None:
    to_move = start.to_move
    for node in root.main_line():
        if word := endings.word_of(node):
            return endings.outcome_of(word, to_move)
        to_move = other_side(to_move)
    return None


def ending_and_tags(record: GameRecord) -> tuple[list[Node], dict[str, str]]:
    """For a writer: the ending to add if the main line has none, and the tags still to write."""
    line = record.root.main_line()
    plies = sum(node.move not in (None, "win") for node in line)
    to_move = other_side(record.start.to_move) if plies % 2 else record.start.to_move
    present = endings.word_of(line[-1]) if line else None
    word = present or endings.word_for(record.outcome, to_move)
    outcome = endings.outcome_of(word, to_move)
    implied = tags.outcome_tags(record.game, outcome) if outcome else {}
    stated = dict.fromkeys(implied, "?") | record.tags
    left = {name: text for name, text in stated.items() if implied.get(name) != text}
    return [] if present else [Node(extras={ENDING: [word]})], left


def one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def comment_lines(node: Node) -> list[str]:
    return re.split(r"\r\n|\r|\n", node.comment) if node.comment else []
