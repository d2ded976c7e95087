"""Checks independently all that dimly's algebra and prover conclude. See docs/soundness.md."""
