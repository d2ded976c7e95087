library_sources += files(
  'archive.cpp',
  'arguments.cpp',
  'format.cpp',
  'guards.cpp',
  'json.cpp',
  'reader.cpp',
  'types.cpp',
)
