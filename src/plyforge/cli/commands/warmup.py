import time

import plyforge as pf
from plyforge.cli.arguments import GameSpecs, Json
from plyforge.cli.output import emit


def command(games: GameSpecs = None, as_json: Json = False) -> None:
    """Compile games now, so that they start at once later."""
    for game in [pf.game(spec) for spec in games or pf.game_names()]:
        started = time.perf_counter()
        pf.warmup(game)
        seconds = time.perf_counter() - started
        text = f"{game.spec}: ready ({seconds:.1f} s)"
        emit(as_json, {"game": game.spec, "seconds": seconds}, text)
