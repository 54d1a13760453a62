"""What a hypothesis allows: the sets that users write, and the convex regions that they become."""
