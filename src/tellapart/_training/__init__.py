"""From training samples to the regions that stand for `Learned` sets."""
