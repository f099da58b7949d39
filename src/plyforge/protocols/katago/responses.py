"""A search's figures under KataGo's keys. One that was not measured is left out."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from plyforge.core.analysis import Line
from plyforge.core.encoding import Encoding
from plyforge.games.go.points import POINT_NAMED
from plyforge.protocols.katago.queries import Query, SearchSettings
from plyforge.search.mcts.guided.pool import PooledSearch
from plyforge.search.mcts.nodes import ROOT

Json = dict[str, Any]
_DIGITS, _ILLEGAL = 6, -1.0


class Response:
    """What one search has found so far, from the point of view that the settings ask for."""

    def __init__(
        self,
        search: PooledSearch,
        query: Query,
        settings: SearchSettings,
        human_policy: Mapping[str, float] | None,
    ) -> None:
        self._search, self._query, self._settings = search, query, settings
        self._human_policy = human_policy
        self._encoding, self._heads = search.context.network.encoding, search.context.network.heads
        self._mover = int(search.tree.root["sign"])
        signs = {"BLACK": 1, "WHITE": -1, "SIDETOMOVE": self._mover}
        self._sign = signs[settings.report_analysis_winrates_as]

    def fields(self, is_final: bool) -> Json:
        search, query = self._search, self._query
        analysis = search.final_analysis() if is_final else search.analysis()
        # A pass that ends a settled game comes first, even if the search never tried it.
        lines = analysis.lines if any(line.visits for line in analysis.lines) else []
        fields = {
            "moveInfos": [self._move_info(line, order) for order, line in enumerate(lines)],
            "rootInfo": self._root_info(),
            **self._ownership(ROOT, query.include_ownership, query.include_ownership_stdev),
        }
        if query.include_policy:
            fields["policy"] = _by_point(self._encoding, analysis.policy or {})
            if self._human_policy is not None:
                fields["humanPolicy"] = _by_point(self._encoding, self._human_policy)
        return fields

    def _move_info(self, line: Line, order: int) -> Json:
        query, tree = self._query, self._search.tree
        pv = line.pv[: 1 + self._settings.pv_length]
        nodes = self._search.nodes_along(pv if query.include_pv_visits else pv[:1])
        visits = tree.nodes["visits"][nodes].tolist()
        figures = self._figures(nodes[0] if visits[0] else ROOT)
        # The bound is on the side that is worse for the mover, whoever the figures are for.
        radius = self._sign * self._mover * tree.lcb_radius(nodes[0], visits[0])
        bounds = {"lcb": figures["winrate"] - radius / 2, "utilityLcb": figures["utility"] - radius}
        info = {"move": line.move, "order": order, "pv": pv, "prior": line.prior}
        info |= dict.fromkeys(("visits", "edgeVisits", "weight", "edgeWeight"), visits[0])
        info |= _rounded(figures | bounds)
        if "scoreLead" in info:
            info["scoreMean"] = info["scoreLead"]
        if query.include_pv_visits:
            info["pvVisits"] = info["pvEdgeVisits"] = visits
        if self._human_policy is not None:
            info["humanPrior"] = round(self._human_policy[line.move], _DIGITS)
        wanted = query.include_moves_ownership, query.include_moves_ownership_stdev
        return info | self._ownership(nodes[0], *wanted)

    def _root_info(self) -> Json:
        visits = int(self._search.tree.root["visits"])
        this_hash, symmetric_hash = self._hashes()
        return _rounded(self._figures(ROOT) | self._raw_figures()) | {
            "visits": visits,
            "weight": visits,
            "currentPlayer": "B" if self._mover > 0 else "W",
            "thisHash": this_hash,
            "symHash": symmetric_hash,
        }

    def _figures(self, index: int) -> dict[str, float]:
        """The means over a node's visits."""
        node, sign = self._search.tree.nodes[index], self._sign
        figures = {
            "winrate": (1 + sign * node["value"]) / 2,
            "utility": sign * (node["value"] + node["score_utility"]),
        }
        if "score" in self._heads:
            figures |= {"scoreLead": sign * node["lead"], "scoreStdev": node["lead_stdev"]}
        return figures

    def _raw_figures(self) -> dict[str, float]:
        """What the network said of the root, before any search."""
        output, sign = self._search.root_output, self._sign * self._mover
        assert output is not None
        figures = {}
        if output.value is not None:
            win, neither, loss = output.value[0]
            figures["rawWinrate"] = (1 + sign * (win - loss)) / 2
            if output.selfplay is not None:  # KataGo's third outcome is no result, and ours a draw
                figures["rawNoResultProb"] = neither
        if output.score is not None:
            figures["rawLead"] = sign * output.score[0, 0]
        if output.selfplay is not None:
            mean, square = output.selfplay[0]
            figures["rawScoreSelfplay"] = sign * mean
            figures["rawScoreSelfplayStdev"] = math.sqrt(max(square - mean**2, 0))
        return figures

    def _ownership(self, node: int, wants_mean: bool, wants_deviation: bool) -> Json:
        if "ownership" not in self._heads or not (wants_mean or wants_deviation):
            return {}
        mean, deviation = self._search.ownership(node)
        fields = {"ownership": self._sign * mean} if wants_mean else {}
        fields |= {"ownershipStdev": deviation} if wants_deviation else {}
        return {key: cells.round(3).tolist() for key, cells in fields.items()}

    def _hashes(self) -> tuple[str, str]:
        """Of the stones, the ko and the mover: as they are, and the least under any symmetry."""
        pos = self._search.state.record
        points = np.array([POINT_NAMED[name] for name in self._encoding.cell_names])
        cells = np.where(points == pos.ko, -1, np.asarray(pos.colour)[points]).astype(np.int8)
        hashes = [
            hashlib.blake2b(cells[each.cells].tobytes() + bytes([pos.mover]), digest_size=16)
            .hexdigest()
            .upper()
            for each in self._encoding.symmetries
        ]
        return hashes[0], min(hashes)


def _by_point(encoding: Encoding, policy: Mapping[str, float]) -> list[float]:
    """Row by row from the top left, and then the pass."""
    return [policy.get(move, _ILLEGAL) for move in (*encoding.cell_names, "pass")]


def _rounded(figures: dict[str, float]) -> Json:
    return {key: round(float(figure), _DIGITS) for key, figure in figures.items()}
