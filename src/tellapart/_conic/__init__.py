"""Conic programs, and the only calls to Clarabel."""
