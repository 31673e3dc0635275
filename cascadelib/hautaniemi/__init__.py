"""Decision trees from signals to a response, after Hautaniemi et al. (2005).

Bioinformatics 21(9):2027, doi:10.1093/bioinformatics/bti278. ``method.analyse`` runs the steps:

1 ``normalisation``, 2 ``quality``, 3 ``estimates``, 4 ``polynomials``, 5 ``validation``,
6 ``curves``, ``simulation`` and ``cells``, 7 ``lloyd``, 8 ``growth``, 9 ``pruning``,
10 ``selection`` and ``rules``.

Measurements pass between steps as a DataFrame with a column per variable and the index
(group, dose, replicate). A group at one dose is a *condition*.
"""

CONDITION = ["group", "dose"]
