"""From two regions to their hardest pair and a detector."""
