import plyforge as pf
from plyforge.cli.arguments import GameSpec
from plyforge.cli.evaluation import EvaluationArguments


def command(game: GameSpec, arguments: EvaluationArguments) -> None:
    """Tune the hand-written evaluation's weights on alpha-beta's own games."""
    arguments.run(pf.tune, game)
