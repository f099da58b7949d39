"""A game's description: a user's reaches every layer, and no generic layer knows a game's name."""

import ast
import inspect
import pickle
import pkgutil
import re
import tomllib
from dataclasses import fields

import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.games.catalog import BUILT_IN
from plyforge.players.catalog import player_kinds
from plyforge.records.numbering import move_numbers

SOURCE = ROOT / "src" / "plyforge"
IMPORT = "from plyforge.rules import *\n"
PLAIN = """
class Position:
    def __init__(self): self.left, self.turn = 9, 0
    def moves(self): return range(1, min(self.left, 2) + 1)
    def play(self, move): self.left, self.turn = self.left - move, 1 - self.turn
    def to_move(self): return self.turn
    def outcome(self): return 0
    def evaluate(self): return 0
"""
COMPILED = """
class Position(Record):
    left: int
    turn: int
def start(pos): pos.left = 9
def moves(pos): return range(1, min(pos.left, 2) + 1)
def play(pos, move): pos.left, pos.turn = pos.left - move, 1 - pos.turn
def to_move(pos): return pos.turn
def outcome(pos): return ONGOING
"""


@pytest.fixture
def own(tmp_path):
    """Opens a game whose second line is `line`."""

    def own(line, rules=PLAIN, name="my_game.py"):
        (tmp_path / name).write_text(IMPORT + line + rules, encoding="utf-8")
        return pf.game(tmp_path / name)

    return own


def facts(game):
    """The fields of its description, without the wrapper that locates errors in a function."""
    return {name: inspect.unwrap(value) for name, value in vars(game.description).items()}


def described(**given):
    return f"DESCRIPTION = GameDescription(**{given!r})"


@pytest.mark.parametrize("rules", [PLAIN, COMPILED], ids=["plain", "compiled"])
def test_a_users_game_gives_its_description(own, rules):
    game = own(described(title="Take Two", phases=(2, 4), training={"width": 2}), rules)
    description = pickle.loads(pickle.dumps(game)).description
    assert (description.title, description.phases) == ("Take Two", (2, 4))
    assert description.training == {"width": 2}
    with pytest.raises(AttributeError):
        description.title = "Another"
    with pytest.raises(TypeError):
        description.training["width"] = 3


@pytest.mark.parametrize(
    ("numbering", "numbers"), [("pairs", ["1.", "1...", "2."]), ("plies", ["1.", "2.", "3."])]
)
def test_records_are_numbered_as_described(own, numbering, numbers):
    game = own(described(numbering=numbering))
    record = pf.GameRecord.of(game.position("1 2 1"))
    assert list(map(str, move_numbers(record))) == numbers
    text = pf.record_text(record)
    assert re.findall(r"(?<!\S)\d+\.(?= )", text) == [n for n in numbers if "..." not in n]
    assert [again.moves for again in pf.parse_records(text, game)] == [record.moves]


def test_reviews_are_cut_into_the_described_phases(own):
    game = own(described(phases=(1, 7)))
    record = pf.GameRecord.of(game.position("1 " * 9))
    record.tags.update(White="Ann", Black="Bob")
    (summary,) = pf.summarize_reviews([pf.review_record(record, "alphabeta:depth=2")], "Ann")
    assert [len(part.moves) for part in summary.phases] == [1, 3, 1]


def test_levels_have_the_described_ratings(own):
    game = own(described(level_ratings=list(range(100, 1100, 100))))
    assert pf.player("level:elo=300", game).caps == pf.player("level:3", game).caps
    with pytest.raises(pf.OptionError, match="from 100 to 1000"):
        pf.player("level:elo=2000", game)


def test_the_page_is_sent_the_description(own):
    from plyforge.web.library import Library

    game = own(described(title="Take Two", score_unit="points"))
    sent = Library([game.spec], {}).describe("my_game.py")
    assert (sent["title"], sent["scoreUnit"]) == ("Take Two", "points")


def test_training_starts_from_the_described_settings(own):
    from plyforge.learn.selfplay.recipes import recipe_for

    game = own(described(training={"simulations": 7}), COMPILED)
    recipe = recipe_for(game, "default")
    assert (recipe.simulations, recipe.blocks) == (7, 2)  # a tiny game keeps its small network
    assert recipe_for(pf.game("connect4"), "default").blocks == 4
    game = own(described(training={"simulation": 7}), COMPILED)
    with pytest.raises(pf.InputError, match=r"description of my_game\.py.*'simulations'"):
        recipe_for(game, "default")


def test_a_subclass_is_a_description_too(own):
    assert (
        own("class Mine(GameDescription): pass\nDESCRIPTION = Mine(title='A')").description.title
        == "A"
    )


def test_a_mistake_in_may_resign_is_located(own):
    game = own("DESCRIPTION = GameDescription(may_resign=lambda state: 1 / 0)")
    with pytest.raises(pf.RulesError, match=r"my_game\.py:2: ZeroDivisionError"):
        game.description.may_resign(game.start())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (described(title=3), "title must be text, not 3"),
        (described(numbering="all"), "numbering must be one of pairs, pairs-from-start, plies"),
        (described(score_unit=["points"]), "score_unit must be one of material, points"),
        (described(phases=(60, 20)), "phases must be two rising numbers"),
        (described(phases="ab"), "phases must be two rising numbers"),
        (described(level_ratings=[1, 2]), "level_ratings must be 10 rising numbers"),
        (described(training=["width"]), "training must be settings by name"),
        (described(may_resign=True), r"may_resign must be a function may_resign\(state\)"),
        ("DESCRIPTION = GameDescription(may_resign=lambda: True)", r"may_resign\(state\)"),
        (described(tablebase="os:system"), "unexpected keyword argument 'tablebase'"),
        ("description = GameDescription()", "must be named DESCRIPTION"),
    ],
)
def test_a_bad_description_is_refused_at_its_line(own, line, message):
    with pytest.raises(pf.RulesError, match=rf"my_game\.py:2: .*{message}"):
        own(line)


@pytest.mark.parametrize(
    "line",
    [
        'DESCRIPTION = "Take one or two."',
        "class GameDescription: pass\nDESCRIPTION = GameDescription()",
        "class Description: pass\ndescription = Description()",
        "LEVEL_RATINGS = HAS_ENDGAMES = TERMS = encodings = may_resign = read_line = 1",
        "from plyforge.games.chess.game import DESCRIPTION",
    ],
)
@pytest.mark.parametrize("rules", [PLAIN, COMPILED], ids=["plain", "compiled"])
def test_a_users_own_names_are_left_alone(own, line, rules):
    assert facts(own(line, rules)) == facts(own("", rules))
    assert own("", rules).description.title == "My game"


@pytest.mark.parametrize("name", ["chess.py", "go.py", "connect4.py", "shogi.py"])
def test_a_file_gets_nothing_by_its_name(own, name):
    game, other = own("", name=name), own("")
    assert facts(game) | {"title": "My game"} == facts(other)
    assert player_kinds(game) == player_kinds(other)
    *_, end = random_game(game.start(), seed=1)
    assert pf.record_text(pf.GameRecord.of(end)).count(f'[Variant "{name}"]') == 1


@pytest.mark.parametrize("name", BUILT_IN)
def test_what_a_description_names_exists(name):
    description = pf.game(name).description
    values = [getattr(description, field.name) for field in fields(description)]
    for value in [*values, *description.players.values()]:
        if isinstance(value, str) and value.startswith("plyforge."):
            found = pkgutil.resolve_name(value)
            assert callable(found if ":" in value else found.make)


def generic_modules():
    """Every source file but those that the import contract lets know a game."""
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    (contract,) = (each for each in linter["contracts"] if each.get("id") == "games")
    specific = tuple(
        f"{name}." for name in contract["protected_modules"] + contract["allowed_importers"]
    )
    for path in sorted(SOURCE.rglob("*.py")):
        name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
        if not f"{name}.".startswith(specific):
            yield name, ast.parse(path.read_text("utf-8"))


def is_games_name(node):
    return re.search(r"(game\.name|origin\.source)$", ast.unparse(node))


def is_literal_or_table(node):
    return isinstance(node, ast.Constant | ast.Tuple | ast.List | ast.Set | ast.Dict) or (
        isinstance(node, ast.Name) and node.id.isupper()
    )


def goes_by_name(node):
    match node:
        case ast.Compare(left, _, others):
            sides = [left, *others]
            return any(map(is_games_name, sides)) and any(map(is_literal_or_table, sides))
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
            return is_games_name(key) and is_literal_or_table(table)
        case ast.Match(subject):
            return is_games_name(subject)
    return False


def probes_rules(node):
    match node:
        case ast.Call(ast.Name("getattr" | "hasattr" | "vars"), arguments):
            return re.search(r"\.rules\b|'rules'", ast.unparse(ast.Tuple(arguments[:2])))
    return False


def test_generic_code_neither_goes_by_a_games_name_nor_probes_its_module():
    found = [
        f"{name}:{node.lineno}"
        for name, tree in generic_modules()
        for node in ast.walk(tree)
        if goes_by_name(node) or (probes_rules(node) and ".games.user." not in name)
    ]
    assert found == []


def test_the_page_does_not_go_by_a_games_name():
    comparison = re.compile(rf'([!=]==|case) "({"|".join(BUILT_IN)})"')
    scripts = (SOURCE / "web" / "static").rglob("*.js")
    assert [path.name for path in scripts if comparison.search(path.read_text("utf-8"))] == []
