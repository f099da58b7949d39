import plyforge as pf
from plyforge.cli.arguments import GameSpecs, Json
from plyforge.cli.output import emit


def command(games: GameSpecs = None, as_json: Json = False) -> None:
    """List the games, their options and their players."""
    from plyforge.players.catalog import KINDS, player_kinds

    for spec in games or pf.game_names():
        try:
            game = pf.game(spec)
        except pf.RulesError as error:
            if games:
                raise
            emit(as_json, {"name": spec, "error": str(error)}, f"{spec:<10} is broken: {error}")
            continue
        options = game.origin.declared
        data = {
            "name": game.name,
            "about": game.about,
            "options": {option.name: option.default for option in options},
            "players": player_kinds(game),
            "best": game.best,
        }
        rows = [f"{game.name:<10} {game.about}", f"{'':<13}best player: {game.best}"]
        rows += [f"{'':<13}{o.name}={o.default}: {o.about} ({o.accepts})" for o in options]
        emit(as_json, data, "\n".join(rows))
    if not as_json:
        print("\nA GAME may also be the path of a .py file. Options follow a colon: go:size=9")
        print(f"\nPlayers\n{'best':<14}the strongest for the game")
        for name, kind in KINDS.items():
            spelling = f"{name}:{kind.value}" if kind.value else name
            print(f"{spelling:<14}{kind.about}")
