library_sources += files(
  'body.cpp',
  'control_flow.cpp',
  'format.cpp',
  'interface.cpp',
  'linker.cpp',
  'parts.cpp',
  'values.cpp',
)
