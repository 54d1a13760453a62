"""Tests with a guarantee: design, verdicts, sequential tests and change alarms."""
