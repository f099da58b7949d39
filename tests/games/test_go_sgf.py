"""SGF's syntax, and SGF text as a position."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf_grammar
from support import data

import plyforge as pf
from plyforge.games.go import states
from plyforge.games.go.settings import GoSettings
from plyforge.games.go.sgf import syntax
from plyforge.games.go.sgf.positions import read_settings

GO = pf.game("go")


def only_game(text):
    [tree] = syntax.read_trees(text)
    return tree


def flattened(tree, nodes_of, branches_of):
    """Each run of nodes, with how many branches follow it."""
    trees = [tree]
    for each in trees:
        trees += branches_of(each)
    return [(nodes_of(each), len(branches_of(each))) for each in trees]


def test_samples_parse_as_in_sgfmill():
    def theirs(tree):
        def text(value):
            return syntax.unescape(value.decode("latin-1"))

        return [{k: list(map(text, values)) for k, values in n.items()} for n in tree.sequence]

    def ours(tree):
        return [{name: list(values) for name, values in node.items()} for node in tree.nodes]

    paths = sorted(data("go/sgf-samples").glob("*.sgf"))
    assert len(paths) > 10
    for path in paths:
        games = sgf_grammar.parse_sgf_collection(path.read_bytes())
        for tree, game in zip(
            syntax.read_trees(path.read_bytes().decode("latin-1")), games, strict=True
        ):
            expected = flattened(game, theirs, lambda t: t.children)
            assert flattened(tree, ours, lambda t: t.branches) == expected, path.name


def test_a_move_keeps_the_properties_that_follow_it():
    tree = only_game("junk (see below) (;SiZe[9];B[aa]\n;W[bb] C[a\\]b\\\nc];B[](;W[cc])(;W[dd]))")
    assert [{k: list(v) for k, v in node.items()} for node in tree.main_line()] == [
        *({"SZ": ["9"]}, {"B": ["aa"]}, {"W": ["bb"], "C": ["a]bc"]}, {"B": [""]}, {"W": ["cc"]})
    ]


@given(st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_survives_escaping(values):
    assert only_game(f"({syntax.node_text({'C': values})})").nodes == [{"C": values}]


def test_deep_nesting_needs_no_stack_and_has_a_limit():
    assert len(only_game("(;B[aa]" * 50_000 + ")" * 50_000).main_line()) == 50_000
    with pytest.raises(syntax.SgfError, match="nested"):
        only_game("(;" * (syntax.MAX_NESTING + 1))


def test_faults_that_can_be_passed_are_warnings():
    tree = only_game("(SZ[9]KM[]MYOWNLONGTAG[1];B[ee]")
    assert len(tree.warnings) == len(tree.nodes) == 2
    settings, [warning] = read_settings(tree.nodes[0], GoSettings())
    assert settings == GoSettings(size=9)
    assert "komi is unknown" in warning


@pytest.mark.parametrize(("written", "komi"), [("375", 7.5), ("650", 6.5), ("50", 0.5), ("0", 6.5)])
def test_fox_komi(written, komi):
    assert states.settings_of(GO.position(f"(;AP[foxwq]KM[{written}])")).komi == komi


@pytest.mark.parametrize(
    ("options", "properties", "expected"),
    [
        ("size=9,komi=7", "", GoSettings(9, "chinese", 0, 7)),
        ("size=9,komi=7", "SZ[13]RU[Japanese]", GoSettings(13, "japanese", 0, 7)),
        ("size=9", "RU[Korean]", GoSettings(9, "japanese", 0, 6.5)),
        ("handicap=4", "KM[-3]", GoSettings(19, "chinese", 0, -3)),
        ("rules=aga", "HA[3]", GoSettings(19, "aga", 3, 0.5)),
    ],
)
def test_sgf_overrides_the_options(options, properties, expected):
    assert states.settings_of(pf.game(f"go:{options}").position(f"(;{properties})")) == expected


@pytest.mark.parametrize(
    ("text", "black", "to_move"),
    [
        ("(;SZ[9]HA[2])", "C3 G7", "second"),
        ("(;SZ[9]HA[2];W[ee])", "C3 G7", "first"),
        ("(;SZ[9]HA[2];B[aa];B[bb])", "B8 A9", "second"),
        ("(;SZ[9]HA[2];AB[aa][bb]PL[B])", "B8 A9", "first"),
        ("(;SZ[9];B[tt];W[];B[aa];AE[aa]AB[bb])", "B8", "second"),
        ("(;SZ[9];W[aa](;B[bb])(;B[cc]))(;SZ[5])", "B8", "second"),
    ],
)
def test_setup_and_turns(text, black, to_move):
    state = GO.position(text)
    assert (states.stones(state, "first"), state.to_move) == (black.split(), to_move)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("D4", "is SGF text"),
        ("(;SZ[21])", "from 2 to 19"),
        ("(;SZ[9:13])", "square"),
        ("(;GM[3])", "not a game of Go"),
        ("(;KM[lots])", "komi"),
        ("(;KM[1e9])", "komi"),
        ("(;HA[-2])", "handicap"),
        ("(;RU[mine])", "rule set"),
        ("(;SZ[5];B[ff])", "not a point"),
        ("(;AB[aa]AW[aa])", "both black and white"),
        ("(;SZ[2]AB[aa:bb])", "no liberty"),
        ("(;B[aa];W[aa])", "move 2, A19, is illegal: the point is occupied"),
        ("(;PL[X])", "neither"),
        ("(;B[aa", "closing bracket"),
        ("(;B[aa]\n!)", "on line 2"),
        ("(;(;B[aa]);W[bb])", "follows the variations"),
    ],
)
def test_bad_positions_name_their_cause(text, cause):
    with pytest.raises(pf.PositionError, match=cause):
        GO.position(text)


PIECES = ["(", ")", ";", "B", "W", "AB", "AE", "PL", "HA", "SZ", "TB", "KM", "[", "]", "\\", " "]
VALUES = ["[]", "[aa]", "[ab]", "[aa:bb]", "[2]", "[W]", "[tt]", "[²]", "[2.5]"]


@given(st.lists(st.sampled_from(PIECES + VALUES), max_size=16))
def test_damaged_text_gives_a_state_or_a_position_error(pieces):
    with contextlib.suppress(pf.PositionError):
        state = GO.position("(;" + "".join(pieces))
        assert state.outcome or "pass" in state.legal_moves()
