"""Decision trees from signals to a response, after Hautaniemi et al. (2005).

Bioinformatics 21(9):2027, doi:10.1093/bioinformatics/bti278. Each step has a module, and
``pipeline`` runs them in order. Measurements pass between steps as a DataFrame with a column per
variable and the index (group, dose, replicate). A group at one dose is a *condition*.
"""

CONDITION = ["group", "dose"]
