"""Writes models in the formats of frameworks that need not be installed."""
