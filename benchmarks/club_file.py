"""Opening a PGN of 20,000 games in the web app, and searching it, beside python-chess.

The file is a real event's games, repeated as later seasons with other names. Times are taken at a
WebSocket, from before the first byte is sent. While the file is indexed, another visitor's moves
are timed too.
"""

import argparse
import io
import itertools
import random
import re
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import chess.pgn
from harness import data, report, seconds_of

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from serving import Server, Visitor

SEARCHES = 20


def club_file(games: int) -> tuple[str, list[str]]:
    """The file's text, and the event's own games."""
    event = re.split(
        r"(?m)^(?=\[Event )", data("chess/pgn/european-club-cup-2018.pgn").read_text("utf-8")
    )[1:]
    seasons = (
        re.sub(r'(\[(?:White|Black|Event) ".*)"', rf'\1 {season}"', game)
        for season in itertools.count(1)
        for game in event
    )
    return "".join(itertools.islice(seasons, games)), event


def moves_until_indexed(
    owner: Visitor, id: str, other: Visitor, started: float
) -> tuple[dict[str, float], list[float]]:
    """When each stage began, and how long each of another visitor's moves took meanwhile."""
    stages: dict[str, float] = {}
    waits = []
    while "ready" not in stages:
        game = other.call("game.new", game="chess", first=None, second=None)
        for ply, move in enumerate(["e4", "e5", "Nf3", "Nc6"]):
            before = time.perf_counter()
            other.call("game.move", id=game, ply=ply, move=move)
            waits.append(time.perf_counter() - before)
            [file] = (each for each in owner.call("files.list") if each["id"] == id)
            if file["trouble"]:
                sys.exit(file["trouble"])
            stages.setdefault(file["stage"], time.perf_counter() - started)
            time.sleep(0.05)
        other.call("saved.delete", id=game)
    return stages, waits


def slowest(visitor: Visitor, op: str, id: str, queries: list[dict]) -> float:
    def ask(query: dict) -> None:
        found = visitor.call(op, id=id, **query)
        if not found["games"]:
            sys.exit(f"Nothing was found for {query}")

    return max(seconds_of(lambda query=query: ask(query)) for query in queries)


def scan_with_python_chess(text: str, name: str) -> int:
    stream = io.StringIO(text)
    headers = iter(lambda: chess.pgn.read_headers(stream), None)
    return sum(name in tags["White"] or name in tags["Black"] for tags in headers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20_000)
    count = parser.parse_args().games
    text, event = club_file(count)
    chosen = random.Random(1).sample(event[:count], SEARCHES)
    samples = [chess.pgn.read_game(io.StringIO(game)) for game in chosen]
    names = [game.headers["White"].split(",")[0] for game in samples]
    # From the start, which every game reaches, to deep in one game.
    lines = [[game, *game.mainline()][: 1 + 2 * n] for n, game in enumerate(samples)]
    positions = [{"position": line[-1].board().fen()} for line in lines]

    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        closing(Visitor(server)) as owner,
        closing(Visitor(server)) as other,
    ):
        few = owner.upload("few.pgn", "".join(chosen).encode())  # so that all is compiled
        moves_until_indexed(owner, few, other, 0)
        owner.call("files.search", id=few, **positions[0])
        started = time.perf_counter()
        id = owner.upload("club.pgn", text.encode())
        page = owner.call("files.search", id=id)
        first_page = time.perf_counter() - started
        stages, waits = moves_until_indexed(owner, id, other, started)
        by_name = slowest(owner, "files.search", id, [{"player": name} for name in names])
        by_position = slowest(owner, "files.search", id, positions)
        rules = {"game": "chess", "options": {}}
        explorer = slowest(owner, "files.moves", id, [rules | each for each in positions])
        listed = owner.call("files.search", id=id)["count"]
        index_bytes = Path(folder, "web.sqlite.files", id, "index.sqlite").stat().st_size
    peer = seconds_of(lambda: scan_with_python_chess(text, names[0]))

    work = f"A PGN of {listed:,} games and {len(text) / 1e6:.0f} MB"
    report(
        f"{work}: the first page, of {len(page['games'])}",
        f"{first_page:.2f} s",
        "3 s",
        first_page <= 3,
    )
    for what, seconds in (
        ("by name", by_name),
        ("by position", by_position),
        ("of the moves played", explorer),
    ):
        report(
            f"The slowest of {SEARCHES} searches {what}",
            f"{seconds:.3f} s",
            "0.2 s",
            seconds <= 0.2,
        )
    print(
        f"All games were listed after {stages.get('indexing', stages['ready']):.1f} s, and indexed "
        f"after {stages['ready']:.1f} s in {index_bytes / 1e6:.0f} MB. The slowest of another "
        f"visitor's {len(waits)} moves meanwhile took {max(waits):.3f} s. "
        f"python-chess takes {peer:.1f} s to find a name in the file's headers."
    )


if __name__ == "__main__":
    main()
