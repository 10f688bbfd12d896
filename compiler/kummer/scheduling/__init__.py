"""Chooses a start cycle and a unit for each operation. Nothing here is trusted."""
