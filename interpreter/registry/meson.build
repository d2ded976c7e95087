library_sources += files(
  'binding.cpp',
  'binding_table.cpp',
  'checking.cpp',
  'examples.cpp',
  'ignoring.cpp',
  'indexing.cpp',
  'layer.cpp',
  'op.cpp',
  'op_names.cpp',
  'registry.cpp',
  'scope.cpp',
  'signature.cpp',
)

embed_source = files('embed.cpp')
