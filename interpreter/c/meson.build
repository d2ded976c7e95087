c_interface_sources = files(
  'errors.cpp',
  'expressions.cpp',
  'graphs.cpp',
  'rules.cpp',
  'signatures.cpp',
  'types.cpp',
  'values.cpp',
)
