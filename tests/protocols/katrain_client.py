"""Uses the analysis engine through KaTrain's own classes, and prints what KaTrain then holds.

python katrain_client.py COMMAND SGF
"""

import json
import sys
import time

from katrain.core.ai import generate_ai_move
from katrain.core.base_katrain import KaTrainBase
from katrain.core.constants import AI_DEFAULT, AI_SIMPLE_OWNERSHIP, AI_WEIGHTED, OUTPUT_ERROR
from katrain.core.engine import KataGoEngine
from katrain.core.game import Game, KaTrainSGF


class Window(KaTrainBase):
    errors = ()

    def log(self, message, level=0):
        if level == OUTPUT_ERROR:
            self.errors += (message,)


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert engine.check_alive() and time.monotonic() < deadline, window.errors
        time.sleep(0.02)


command, sgf = sys.argv[1:]
window = Window(force_package_config=True)
settings = {"backend": "custom", "altcommand": command, "allow_recovery": False}
settings |= {"max_visits": 16, "fast_visits": 4, "max_time": 600}
engine = KataGoEngine(window, window.config("engine") | settings)
try:
    game = Game(window, engine, move_tree=KaTrainSGF.parse_sgf(sgf))
    game.redo(999)
    nodes = game.current_node.nodes_from_root
    wait_for(lambda: all(node.analysis_complete for node in nodes))
    found = {
        "scores": [node.score for node in nodes],
        "points_lost": [node.points_lost for node in nodes],
        "comment": nodes[-1].comment(details=True, interactive=False),
        "ownership": nodes[-1].ownership,
        "best_by_policy": nodes[-1].policy_ranking[0][1].gtp(),
        "moves": [],
    }

    for strategy in (AI_DEFAULT, AI_WEIGHTED, AI_SIMPLE_OWNERSHIP):
        move, node = generate_ai_move(game, strategy, window.config(f"ai/{strategy}"))
        found["moves"].append(move.gtp())
        wait_for(lambda node=node: node.analysis_complete)

    node.analyze(engine, ponder=True, time_limit=False)
    wait_for(lambda: node.root_visits > 16)
    tried = set(node.analysis["moves"])
    node.analyze(engine, find_alternatives=True, visits=4)  # while it still ponders
    wait_for(lambda: engine.queries_remaining() == 1 and set(node.analysis["moves"]) - tried)
    engine.stop_pondering()
    wait_for(engine.is_idle)
    print(json.dumps(found | {"errors": window.errors}))
finally:
    engine.katago_process.stdin.close()
    engine.shutdown(finish=None)
