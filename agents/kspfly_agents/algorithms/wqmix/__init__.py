"""Weighted QMIX (Rashid et al., 2020), with prioritised recurrent replay."""
