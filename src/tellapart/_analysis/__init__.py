"""How fast errors fall: exponents, and exact and simulated error probabilities."""
