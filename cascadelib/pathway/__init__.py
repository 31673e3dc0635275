"""Modular response analysis of a prior network: strengths, feedback and missing edges."""
