"""Option routing, inductive evaluation and statistics, behind `compare`, `fit` and `Report`."""
