"""Go positions from pictures, in which X is Black and O is White."""

import plyforge as pf
from plyforge.games.go import ladders, states
from plyforge.games.go.points import POINT_NAMED, name_of, point_at
from plyforge.games.go.settings import GoSettings

GO = pf.game("go")


def with_komi(state, komi):
    return state.add_komi(komi - state.record.komi)


def is_laddered(state, point):
    return ladders.is_ladder_captured(state.record, POINT_NAMED[point])


def diagram(text, to_move="first", rules="chinese", komi=0.5):
    rows = text.split()
    marks = {
        name_of(point_at(len(rows) - row, column + 1)): mark
        for row, line in enumerate(rows)
        for column, mark in enumerate(line)
    }
    state = states.empty_board(GO, GoSettings(len(rows), rules, 0, komi))
    black, white = ([point for point, mark in marks.items() if mark == own] for own in "XO")
    return states.with_turn(states.with_stones(state, black, white), to_move)
