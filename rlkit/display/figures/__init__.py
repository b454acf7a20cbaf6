"""Figures that each serve one or two lessons."""
