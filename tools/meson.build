# What dimly's own programs share, and an embedder never links.
tooling_sources = []
subdir('authoring')
subdir('conformance')
subdir('tracing')

subdir('cli')
subdir('lsp')
