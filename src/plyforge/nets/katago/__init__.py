"""KataGo's model files. `layers` reads their words and weights, and `tower` makes the graph."""

from plyforge.nets.go.katago import convert

__all__ = ["convert"]
