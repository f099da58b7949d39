"""What a mistake is said to lose is true, and is said alike everywhere."""

import html
import io
import json
import re

import chess
import chess.pgn
import pytest
from sgfmill import common, sgf, sgf_moves
from support import ROOT, data

import plyforge as pf
from plyforge.cli.commands.review import command
from plyforge.core.limits import Limits
from plyforge.review.analysis import review_with
from plyforge.review.engine import ReviewEngine
from plyforge.review.losses import LossFinder
from plyforge.review.material import Trade, pieces_text
from plyforge.review.moves import MoveReview
from plyforge.review.storage import findings_of, review_from

NODES = 5000
HUNG_KNIGHT = "1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 4. d4 Nc6 *"
STRAIGHT_THREE = ROOT / "tests" / "cases" / "verdicts" / "dying-group.sgf"
HEXAPAWN = """
from plyforge.rules import FIRST_WINS, ONGOING, SECOND_WINS, GameDescription, Grid

SIDES = ("White", "Black")
DESCRIPTION = GameDescription(piece_values={"pawn": 1}, endings={"win": "a breakthrough"})

class Position:
    def __init__(self):
        self.turn, self.pawns = 0, {f + r: r == "3" for f in "abc" for r in "13"}
    def to_move(self):
        return self.turn
    def moves(self):
        for one, side in sorted(self.pawns.items()):
            for file in "abc" if side == self.turn else "":
                other = file + str(int(one[1]) + 1 - 2 * side)
                step = abs(ord(file) - ord(one[0]))
                if step < 2 and self.pawns.get(other) == (1 - side if step else None):
                    yield one + other
    def play(self, move):
        self.pawns[move[2:]], self.turn = self.pawns.pop(move[:2]), 1 - self.turn
    def outcome(self):
        is_through = any(cell[1] == "31"[side] for cell, side in self.pawns.items())
        is_lost = is_through or not any(self.moves())
        return (SECOND_WINS, FIRST_WINS)[self.turn] if is_lost else ONGOING
    def board_grid(self):
        marks = {cell: "Pp"[side] for cell, side in self.pawns.items()}
        return Grid([[marks.get(f + r, ".") for f in "abc"] for r in "321"], style="chess")
"""
VALUES = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9}


def review_of(text):
    return pf.review_record(next(pf.parse_records(text)), nodes=NODES)


def last_move(spec, position, moves, **limits):
    game = pf.game(spec)
    *earlier, move = moves.split()
    start = (game.position(position) if position else game.start()).play_all(earlier)
    record = pf.GameRecord(start)
    record.root.add(start.read_move(move))
    return pf.review_record(record, **limits).moves[0]


@pytest.mark.parametrize(
    ("game", "position", "moves", "text"),
    [
        ("chess", None, "e4 e5 Nf3 Nc6 Nxe5", "It loses a knight for a pawn."),
        ("chess", None, "e4 e5 Nf3 Qh4 Nc3", "It misses the chance to win a queen."),
        ("chess", None, "e4 e5 Nf3 Nc6 Bb5 a6 Bxc6 h6", "It misses the chance to take a bishop."),
        ("chess", None, "f3 e5 g4", "It allows mate in 1 move."),
        ("chess", None, "f3 e5 g4 a6", "It misses mate in 1 move."),
        ("chess", "7k/8/5K2/8/8/8/6Q1/8 w - - 0 1", "Qg6", "It ends the game in stalemate."),
        (
            "chess",
            "8/8/8/8/p3K3/8/7P/7k w - - 0 1",
            "Kf5",
            "It loses a pawn, and lets the opponent get a queen.",
        ),
        ("shogi", None, "7g7f 3c3d 8h3c+", "It loses a bishop."),
        ("checkers", "B:W23,27,29,30,31,32:B1,2,3,4,5,15", "15-19", "It loses a man."),
        ("connect4", None, "4 4 5 5", "It allows four in a row in 2 moves."),
    ],
)
def test_each_game_supplies_its_words(game, position, moves, text):
    assert last_move(game, position, moves).loss.text == text


def scripted_loss(position, played, better, fall=3.0):
    """From two given lines. Searches only add quiet moves to them."""

    def search(state):
        quiet = (move for move in state.legal_moves() if not set("x+=") & set(state.label(move)))
        return pf.Analysis([pf.Line([next(quiet)], pf.Score(0.0))])

    start = pf.game("chess").position(position).play_on()
    (move, *reply), best = (start.play_all(line).moves for line in (played, better))
    best = pf.Line(best, pf.Score(0.0, 0.0))
    review = MoveReview(1, "1.", start, move, pf.Score(-0.6, -fall), reply, best, "chances")
    loss = LossFinder(search, search).explained(review).loss
    return loss and loss.text


SPANISH = "r1bqkbnr/pppp1ppp/2n5/1B2p3/4P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 4"


@pytest.mark.parametrize(
    ("played", "better", "fall", "text"),
    [
        ("Bxc6 dxc6", "O-O", 3, None),
        ("Bxc6 dxc6 Nxe5 Qd4 Nf3 Qxe4+", "O-O", 1, None),
        ("Ba6 bxa6", "O-O", 3, "It loses a bishop."),
        ("Ba6 bxa6", "Nxe5 Nxe5", 3, None),
        ("d4 exd4", "O-O", 1, "It loses a pawn."),
        ("d4 exd4", "O-O", 8, None),
        ("d4 exd4 O-O a6 Ba4 h6 Nxd4", "O-O", 1, None),
    ],
    ids=[
        "an exchange",
        "an exchange of two each",
        "a piece",
        "a loss that the better move has too",
        "a pawn",
        "a pawn that cannot be the reason",
        "a pawn that is won back",
    ],
)
def test_only_a_loss_that_lasts_and_explains_the_cost_is_named(played, better, fall, text):
    assert scripted_loss(SPANISH, played, better, fall) == text


def test_a_line_that_is_cut_off_in_an_exchange_is_searched_to_its_end():
    start = pf.game("chess").position(SPANISH)
    move = MoveReview(
        1,
        "4.",
        start,
        "e1g1",
        pf.Score(-0.5, -2.0),
        [],
        pf.Line(["d2d3"], pf.Score(0.0)),
        "chances",
    )
    line = start.play_all("O-O Nd4 Ba4 Nxf3+").moves
    with pf.player("best", start.game) as player:
        finder = LossFinder(*[lambda state: player.analyze(state, nodes=NODES)] * 2)
        assert finder.explained(MoveReview(**vars(move) | {"reply": line[1:]})).loss is None


def scripted_miss(position, played, better, fall, second_look=None, earlier=""):
    """New searches follow `second_look`, or else the two lines, and then make quiet moves."""
    start = pf.game("chess").position(position).play_on().play_all(earlier)
    answers = {}
    for line in played, better, *([second_look] if second_look else []):
        state = start
        for move in line.split():
            answers[state.position] = state.read_move(move)
            state = state.play(move)

    def search(state):
        quiet = (move for move in state.legal_moves() if not set("x+=") & set(state.label(move)))
        move = answers.get(state.position) or next(quiet)
        return pf.Analysis([pf.Line([move], pf.Score(0.0))])

    done = len(start.moves)
    (move, *reply), best = (start.play_all(line).moves[done:] for line in (played, better))
    best = pf.Line(best[:10], pf.Score(0.0, 0.0))
    review = MoveReview(1, "1.", start, move, pf.Score(-0.6, -fall), reply, best, "chances")
    loss = LossFinder(search, search).explained(review).loss
    return loss and loss.text.removeprefix("It misses the chance to ")


HANGING_ROOK = "6k1/5ppp/8/3r3b/1p6/2N2N2/5PPP/6K1 w - - 0 1"
TWO_PIECES = "Nxd5 Kf8 Kf1 Bg4 Ke1 Bh3 gxh3"
TWO_PAWNS = "6k1/5ppp/8/8/1p1R1p2/8/6PP/6K1 w - - 0 1"


@pytest.mark.parametrize(
    ("played", "better", "fall", "second_look", "text"),
    [
        ("Ne4 Kf8", "Nxd5", 5, None, "win a rook."),
        ("Ne4 Kf8", "Nxd5", 2, None, None),
        ("Ne4 Kf8", TWO_PIECES, 8, None, "win a rook and a bishop."),
        ("Ne4 Kf8", TWO_PIECES, 8, "Nxd5 Kf8 Kf1 Bg6", "win a rook."),
        ("Ne4 Kf8", "Nxd5 Kf8", 5, "Ne4 Rd6 Nxd6", None),
        ("Ne4 Kf8", "Nxd5 Kf8", 5, "Nxd5 Bxf3 Kf1", None),
    ],
    ids=[
        "a rook",
        "a rook that the score does not bear out",
        "two pieces",
        "a second piece that need not be given up",
        "a rook that the move wins too, on a second look",
        "a rook that costs a knight, on a second look",
    ],
)
def test_a_missed_win_is_named_only_as_far_as_it_holds(played, better, fall, second_look, text):
    assert scripted_miss(HANGING_ROOK, played, better, fall, second_look) == text


def test_a_move_that_wins_a_pawn_misses_none_even_if_it_loses_one_later():
    assert scripted_miss(TWO_PAWNS, "Kf2", "Rxb4", 1) == "win a pawn."
    assert scripted_miss(TWO_PAWNS, "Rxf4 h5 Kf2 h4 g3 hxg3+ Kg2", "Rxb4", 1) is None


def test_a_win_is_not_named_if_a_piece_is_given_back_after_the_line_that_is_shown():
    position = HANGING_ROOK.replace("3r", "3q")
    line = "Nxd5 Kf8 Kf1 Ke8 Ke1 Kd8 Kd2 Kc8 Kc2 Kb8 Kb2"
    assert scripted_miss(position, "Ne4 Kf8", line, 9) == "win a queen."
    assert scripted_miss(position, "Ne4 Kf8", f"{line} Bxf3 Kb3", 9) is None


def test_to_take_back_is_not_to_win_even_if_another_capture_is_made():
    position = "3r2k1/5ppp/8/3R4/4p3/2N5/5PPP/6K1 b - - 0 1"
    assert scripted_miss(position, "Nxe4", "Nxd5", 4, earlier="Rxd5") == "take a rook."


def test_a_promotion_is_no_lost_pawn_even_if_a_queen_falls_too():
    start = pf.game("chess").position("1q5k/P7/8/8/8/8/8/K7 w - - 0 1")
    trade = Trade.between(start, start.play("axb8=Q+"), 1)
    assert (trade.gain, trade.lost, trade.won, trade.promoted) == (
        17,
        {},
        {"queen": 1},
        {"queen": 1},
    )


def worth(words):
    counts = {"a": 1, "two": 2, "three": 3, "four": 4}
    named = re.findall(r"(a|two|three|four) (pawn|knight|bishop|rook|queen)", words)
    return sum(counts[count] * VALUES[kind] for count, kind in named)


def balance(board, colour):
    signs = {colour: 1, not colour: -1}
    pieces = board.piece_map().values()
    return sum(signs[p.color] * VALUES.get(chess.piece_name(p.piece_type), 0) for p in pieces)


def test_python_chess_agrees_with_the_sentences_about_real_games():
    """In each of many positions from Morphy's games, the move played is the first legal one."""
    checked = 0
    for number in range(1, 17):
        state = pf.read_record(data("chess/pgn/morphy-bom-crlf.pgn"), number=number).state_at(18)
        move = last_move("chess", state.position, state.legal_moves()[0], nodes=2000)
        if not (
            move.loss and (said := re.fullmatch(r"It loses (.*?)( for .*)?\.", move.loss.text))
        ):
            continue
        board = chess.Board(state.position)
        colour, before = board.turn, balance(board, board.turn)
        for played in [move.move, *move.refutation]:
            board.push_uci(played)
        assert before - balance(board, colour) == worth(said[1]) - worth(said[2] or "") > 0
        checked += 1
    assert checked >= 3


def test_a_group_that_dies_is_named_and_sgfmill_can_capture_it():
    (move,) = pf.review_record(pf.read_record(STRAIGHT_THREE), nodes=200).moves
    assert move.loss.text == "It loses the group of 24 stones at E8."
    assert move.best.move == move.refutation[0] == "E9"
    board, _ = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(STRAIGHT_THREE.read_bytes()))
    before = set(board.list_occupied_points())
    for point in "E9", "D9", "F9":
        board.play(*common.move_from_vertex(point, 9), "w")
    captured = {
        common.format_vertex(point) for _, point in before - {*board.list_occupied_points()}
    }
    assert captured == set(move.loss.cells)


def test_a_game_of_ones_own_names_its_pieces_and_its_ending(tmp_path):
    (tmp_path / "hexapawn.py").write_text(HEXAPAWN)
    start = pf.game(tmp_path / "hexapawn.py").start()
    lost = Trade.between(start, start.play_all("b1b2 a3b2"), 2)
    assert (lost.gain, pieces_text(lost.lost)) == (-1, "a pawn")
    move = last_move(start.game.spec, None, "a1a2 c3c2", nodes=500)
    assert move.loss.text == "It allows a breakthrough in 1 move."


def test_an_area_is_named_only_if_the_loss_lies_there():
    start = pf.game("go", size=19).start()
    nothing = dict.fromkeys(set(start.legal_moves()) - {"pass"}, 0.0)
    upper_left = {f"{column}{row}": 0.5 for column in "BCD" for row in (15, 16, 17, 18)}
    lower_right = {f"{column}{row}": 0.5 for column in "QRS" for row in (2, 3, 4, 5)}

    def text(owned, cost):
        loss = start.game.description.ownership_loss(start, nothing | owned, nothing, cost)
        return loss and loss.text

    assert re.fullmatch(
        r"It loses about 6 points in the upper left, around C1[67]\.", text(upper_left, 6)
    )
    assert text(lower_right, 3).endswith(", and gains less than that elsewhere.")
    assert text(upper_left, 20) is None
    assert text(upper_left | lower_right, 8) is None
    assert text(dict.fromkeys(nothing, 0.25), 90) is None


def test_the_terminal_the_record_and_the_report_say_the_same(tmp_path, capsys):
    (source := tmp_path / "game.pgn").write_text(HUNG_KNIGHT)
    out, page = tmp_path / "marked.pgn", tmp_path / "report.html"
    command([source], out=out, html=page)
    game = chess.pgn.read_game(io.StringIO(out.read_text()))
    nodes = list(game.mainline())
    report = html.unescape(page.read_text()).partition("<details>")[0]
    for text in capsys.readouterr().out, nodes[4].comments[0], report:
        assert "It loses a knight for a pawn." in text
        assert "Reply: Nxe5" in text
    assert [node.eval().white().score() < -50 for node in nodes] == [False] * 4 + [True] * 4


def test_evaluations_count_the_moves_to_mate_for_the_first_side():
    text = pf.record_text(review_of("1. f3 e5 2. g4 Qh4# 0-1").annotated())
    *_, blunder, mate = chess.pgn.read_game(io.StringIO(text)).mainline()
    assert (blunder.eval().white().mate(), mate.eval()) == (-1, None)


def test_the_reply_is_a_variation_and_never_lengthens_the_game():
    assert review_of("1. f3 e5 2. g4 *").annotated().moves == ["f2f3", "e7e5", "g2g4"]
    text = pf.record_text(review_of("1. f3 e5 2. g4 a6 *").annotated())
    assert text.count("(2... Qh4#)") == 1


def test_a_new_review_replaces_the_notes_of_an_earlier_one_and_no_others():
    own = "{Mine.} 1. e4 {[%eval 0.2] Good.} e5 2. Nf3 Nc6 3. Nxe5 $3 {Bold.} Nxe5 *"
    for source in own, HUNG_KNIGHT:
        first = review_of(source).annotated()
        for node in first.root.walk():
            node.comment = node.comment.replace(" ", "\n")
        second = pf.review_record(first, "alphabeta", nodes=2 * NODES).annotated()
        text = " ".join(pf.record_text(second).split())
        assert text.count("Reviewed by") == text.count("is better") == 1
        assert text.count("[%eval") == len(second.moves)
        assert len(second.root.main_line()[4].marks) == 1
        if source == own:
            assert all(kept in text for kept in ("{Mine. ", "{[%eval 0.2] Good.}", "$3 {Bold. "))


def test_findings_come_back_from_json_and_those_of_version_1_lack_only_the_losses():
    review = review_of(HUNG_KNIGHT)
    stored = json.loads(json.dumps(findings_of(review)))
    assert review_from(review.record, stored) == review
    assert stored["moves"][4]["loss"]
    for move in stored["moves"]:
        move.pop("loss", None)
    older = review_from(review.record, stored)
    assert [move.verdict for move in older.moves] == [move.verdict for move in review.moves]
    assert "Reply: Nxe5" in older.html()


def test_a_review_goes_on_from_its_finished_searches(monkeypatch):
    record, searched = next(pf.parse_records(HUNG_KNIGHT)), {}
    with pf.player("best", record.game) as player:
        engine = ReviewEngine.of(player, Limits(nodes=NODES))
        review = review_with(engine, record, searched=searched)
        monkeypatch.delattr(type(player), "search")
        assert review_with(engine, record, searched=json.loads(json.dumps(searched))) == review
