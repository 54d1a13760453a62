"""What every layer shares: errors, names, vectors, saved files, text and parallel work."""
