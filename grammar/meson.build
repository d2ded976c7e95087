library_sources += files(
  'builder.cpp',
  'notation.cpp',
  'rules.cpp',
  'source.cpp',
  'statements.cpp',
)
