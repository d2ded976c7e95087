library_sources += files(
  'arena.cpp',
  'error.cpp',
  'files.cpp',
  'scalar_type.cpp',
  'shape.cpp',
  'stats_calculator.cpp',
  'testing.cpp',
  'text.cpp',
  'version.cpp',
)
