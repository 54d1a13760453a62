"""Sets as users write them, and how each becomes convex regions."""
