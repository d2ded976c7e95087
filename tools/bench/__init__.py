"""Measures dimly and its peers on the same work; see docs/performance.md."""
