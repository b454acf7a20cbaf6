"""A class as judge: everyone votes on the same pairs, and their answers are compared."""
