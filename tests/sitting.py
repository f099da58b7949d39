"""A game on the server, as one visitor follows and plays it without a browser."""

WALLS = "(;SZ[5]KM[0]AB[ca:ce]AW[da:de][ac])"


class Game:
    """A new game, unless an `id` is given. A `key` is that of a link to it."""

    def __init__(
        self, visitor, game="tictactoe", first=None, second=None, id=None, key=None, **settings
    ):
        self.visitor = visitor
        self.id = id or visitor.call("game.new", game=game, first=first, second=second, **settings)
        self.following = visitor.ask("game.follow", id=self.id, key=key)
        self.view = visitor.next(self.following)

    def until(self, is_so):
        if not is_so(self.view):
            self.view = self.visitor.next(self.following, until=is_so)
        return self.view

    def call(self, op, **args):
        return self.visitor.call(f"game.{op}", id=self.id, **args)

    def play(self, moves):
        for move in moves.split():
            ply = len(self.view["moves"])
            self.call("move", ply=ply, move=move)
            self.until(lambda view, ply=ply: len(view["moves"]) > ply and not view["thinking"])
        return self.view


def linked(visit, game="tictactoe", **settings):
    """A game by link that has just begun, as the first side and the second have it."""
    host, guest = Game(visit(), game, invite="second", **settings), visit()
    guest.call("game.join", id=host.id, key=host.view["links"]["seat"].partition("-")[2])
    host.until(lambda view: view["phase"] == "playing")
    return host, Game(guest, id=host.id)
