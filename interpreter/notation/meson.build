library_sources += files(
  'elements.cpp',
  'literals.cpp',
  'printer.cpp',
  'reader.cpp',
  'sizes.cpp',
  'type.cpp',
)
