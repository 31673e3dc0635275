"""Predicting unmeasured combinations of treatments, with intervals, and choosing the next."""
