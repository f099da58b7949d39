"""Random chess endings, and their results by python-chess's reading of Syzygy tables."""

import chess

from plyforge.solve.tablebase.chess.build import materials

MATERIALS = [str(material) for pieces in (3, 4) for material in materials(pieces)]
PLAYABLE = [material for material in MATERIALS if material not in ("KBvK", "KNvK")]


def random_board(material, chance):
    """A legal board for a name such as KRvKP, with either colours and either side to move."""
    white, black = material.split("v")
    letters = white + black.lower()
    while True:
        board = chess.Board(None)
        for letter, square in zip(letters, chance.sample(range(64), len(letters)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        board.turn = chance.choice(chess.COLORS)
        if board.is_valid():
            return board.mirror() if chance.random() < 0.5 else board


def ongoing_board(material, chance):
    """The material must be enough to mate with."""
    while (board := random_board(material, chance)).is_game_over():
        pass
    return board


def en_passant_board(chance):
    """King and pawn against king and pawn, with that capture legal."""
    while True:
        board = random_board("KPvKP", chance)
        for move in board.legal_moves:
            after = board.copy()
            after.push(move)
            if after.has_legal_en_passant():
                return after


def true_results(syzygy, board):
    """The results that the tables allow: two where a rounded distance just fits in fifty moves."""
    wdl = syzygy.probe_wdl(board)
    if abs(wdl) < 2:
        return {"draw"}
    plies = board.halfmove_clock + abs(syzygy.probe_dtz(board))
    decisive = {"win" if wdl > 0 else "loss"} if plies <= 100 else set()
    return decisive | ({"draw"} if plies >= 100 else set())
