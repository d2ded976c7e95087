library_sources += files(
  'binding.cpp',
  'checking.cpp',
  'examples.cpp',
  'indexing.cpp',
  'layer.cpp',
  'op.cpp',
  'registry.cpp',
)

library_sources += custom_target(
  'shipped_rules',
  input: 'embed.py',
  output: 'shipped.cpp',
  depfile: 'shipped.d',
  command: [find_program('python3'), '@INPUT@', meson.project_source_root(), '@OUTPUT@', '@DEPFILE@'],
)
