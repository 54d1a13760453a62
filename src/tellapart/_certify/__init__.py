"""Proved bounds on the tails of a sum of scores, and the floor under every test."""
