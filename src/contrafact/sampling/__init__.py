"""Chains, backtracking, exact and particle sampling. Knows no music."""
