"""Simulates a core under a fixed controller."""
