library_sources += files(
  'elements.cpp',
  'expression_reader.cpp',
  'expressions.cpp',
  'literals.cpp',
  'printer.cpp',
  'reader.cpp',
  'sizes.cpp',
  'type.cpp',
)
