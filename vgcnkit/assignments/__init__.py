"""Coursework: build the assignments, grade submissions and export a gradebook."""

from vgcnkit.assignments.building import assign

__all__ = ["assign"]
