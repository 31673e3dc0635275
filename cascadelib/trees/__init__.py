"""Our own decision trees, built on the steps of Hautaniemi et al. (2005)."""
