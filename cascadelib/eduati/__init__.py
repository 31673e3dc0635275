"""Eduati et al. 2010: a cause-effect network from single perturbations, a module per step."""
