"""Shogi's formats: KIF, KI2, CSA and JKF."""
