"""Compares the answers of two builds, byte for byte, to show that a refactoring changed no behaviour.

The old build is asked first, and its replies supply the ids for further questions (questions.py). The new build is then
asked the same questions in the same order. Each build gets a fresh server and an empty cache for each case (cases.py).
A new view or parameter needs a line in questions.py. The comparison fails if the old build has a view that no question
reached.
"""
