"""Runs with a pipeline, with experts, and on several TPU slices, whose answers are known."""
