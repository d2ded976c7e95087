c_interface_sources = files(
  'errors.cpp',
  'graphs.cpp',
  'rules.cpp',
  'types.cpp',
  'values.cpp',
)
