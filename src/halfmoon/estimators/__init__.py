"""Estimators for scikit-learn: replacements for its two MLPs, and `halfmoon.fit` for its pipelines."""
