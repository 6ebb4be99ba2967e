"""Checks the tree against the rules of the architecture: layers, cycles, and what each layer may do.

The checks match patterns in source text from which comments have been removed. They do not expand macros or know types,
so they catch honest mistakes and prove nothing. Start reading at rules.py.
"""
