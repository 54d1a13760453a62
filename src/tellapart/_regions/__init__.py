"""Convex regions of parameters: what solvers and bounds compute with."""
