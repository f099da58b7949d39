"""An update holds only what has changed."""

import json
from random import Random

from serving import patched
from sitting import Game

from plyforge.web.patches import patch_between


def some_json(chance, depth):
    kind = chance.choice(["leaf", "list", "object"]) if depth else "leaf"
    if kind == "list":
        return [some_json(chance, depth - 1) for _ in range(chance.randrange(5))]
    if kind == "object":
        return {key: some_json(chance, depth - 1) for key in chance.choice(["ab", "ab", "a", ""])}
    return chance.choice([None, 2, "set"])


def test_a_patch_leads_from_any_value_to_any_other():
    chance = Random(1)
    for _ in range(3000):
        old, new = some_json(chance, 3), some_json(chance, 3)
        assert patched(old, json.loads(json.dumps(patch_between(old, new)))) == new


def test_a_late_move_takes_no_more_bytes_than_an_early_one(visitor):
    game, sizes = Game(visitor, "go", options={"size": 9}), []
    for ply in range(40):
        move = Random(ply).choice([m for m in game.view["scene"]["moves"] if m["cells"]])["move"]
        before, after = game.view, game.play(move)
        sizes.append(len(json.dumps(patch_between(before, after)["keys"]["moves"])))
    assert max(sizes) < 150
    visitor.ask("game.act", id=game.id, action="resign")
    texts = [visitor.socket.recv() for _ in ("the update", "the result")]
    assert "resigned" in texts[0]
    assert len(texts[0]) < 500
