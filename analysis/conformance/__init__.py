"""Tests a description against the real core: programs to run on both, and their comparison."""
