"""How data arise: one file per scheme."""
