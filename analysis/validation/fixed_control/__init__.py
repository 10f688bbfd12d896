"""Validates the ROM of a core under a fixed controller."""
