"""Improving a policy directly, with no Q-values."""
