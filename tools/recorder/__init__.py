"""Records what a real framework answers for generated inputs, as *.infer files."""
