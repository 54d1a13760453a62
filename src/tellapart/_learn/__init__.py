"""Tests learned from training sequences: rules, tokens and estimators."""
