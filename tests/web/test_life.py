"""Life and death on the analysis board."""

import pytest
from serving import RefusedError

STRAIGHT_THREE = "(;SZ[9]AB[ag:eg][eh][ei]AW[ah:dh][di]PL[B])"


def test_a_chain_is_solved_and_bad_targets_are_refused(visitor):
    node = {"id": visitor.call("study.open", game="go", text=STRAIGHT_THREE)["id"], "node": 0}
    life = visitor.call("study.life", **node, target="A2")
    assert (life["status"], life["move"]) == ("dead", "B1")
    assert {each["reply"] for each in life["tries"]} == {"B1"}
    with pytest.raises(RefusedError, match="no stone on A1"):
        visitor.call("study.life", **node, target="A1")
    other = visitor.call("study.open", game="tictactoe", text="b2")["id"]
    with pytest.raises(RefusedError, match="has no life and death"):
        visitor.call("study.life", id=other, node=0, target="b2")
