"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

GameSpec = Annotated[
    str,
    Argument(metavar="GAME", help="A game's name or .py file, with any options: go:size=9,komi=7"),
]
PlayerSpec = Annotated[
    str, Option("--player", metavar="PLAYER", help="Such as best, alphabeta:depth=4 or mcts.")
]
Records = Annotated[
    list[Path], Argument(metavar="FILE...", help="Game records: files, folders or archives.")
]
GameSpecs = Annotated[
    list[str] | None, Argument(metavar="[GAME]...", help="By default, all of them.")
]
RecordFiles = Annotated[
    list[Path], Argument(metavar="FILE...", help="Records, folders or archives.", readable=False)
]
FirstLookTime = Annotated[
    float | None, Option(metavar="S", help="Seconds for a first look at each position.")
]
OnlyGame = Annotated[
    str | None,
    Option("--game", metavar="GAME", help="Read only this game. One of your own needs it."),
]
RunFolder = Annotated[
    Path, Option("--out", metavar="DIR", help="Save the run here, and resume from it.")
]
Minutes = Annotated[
    float | None, Option("--minutes", metavar="M", help="Time limit of this call.  [default: 10]")
]
TrainingThreads = Annotated[
    int | None, Option("--threads", metavar="N", help="Threads to train with.  [default: all]")
]
StartFrom = Annotated[
    Path | None, Option("--from", metavar="MODEL", help="Start from a model file or a run.")
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Force = Annotated[bool, Option("--force", help="Replace a file that exists.")]
Seconds = Annotated[float | None, Option("--time", metavar="S", help="Seconds to think.")]
Depth = Annotated[int | None, Option("--depth", metavar="N", help="Plies to look ahead.")]
Nodes = Annotated[int | None, Option("--nodes", metavar="N", help="Nodes or simulations.")]
Threads = Annotated[int | None, Option("--threads", metavar="N", help="Threads to search with.")]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Repeat random choices.")]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="A record's encoding, if it is misread.")
]
Eco = Annotated[
    Path | None, Option("--eco", metavar="FILE", help="Name openings from this table or folder.")
]
Batch = Annotated[
    Path | None,
    Option("--batch", metavar="FILE", help="A position a line (EPD too); - for standard input."),
]
