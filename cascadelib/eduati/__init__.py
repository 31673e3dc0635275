"""A network from single perturbations, and predictions of their combinations.

Eduati et al. 2010, PLoS ONE 5(9):e12789, doi:10.1371/journal.pone.0012789. The steps are
``responses``, ``tables``, ``network``, ``prediction`` and ``scoring``, and ``model`` runs them.
"""
