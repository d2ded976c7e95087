# What dimly's own programs share, and an embedder never links.
tooling_sources = []
subdir('authoring')
subdir('conformance')
subdir('tracing')
tooling_dep = declare_dependency(
  link_with: static_library(
    'dimly_tooling',
    tooling_sources,
    include_directories: private_headers,
    dependencies: dimly_dep,
    cpp_pch: '..' / precompiled_header,
  ),
  include_directories: private_headers,
  dependencies: dimly_dep,
)

subdir('cli')
subdir('lsp')
subdir('fuzz')
