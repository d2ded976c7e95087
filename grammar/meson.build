library_sources += files(
  'builder.cpp',
  'notation.cpp',
  'source.cpp',
  'statements.cpp',
)
