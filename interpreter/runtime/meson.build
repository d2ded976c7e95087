library_sources += files(
  'error.cpp',
  'files.cpp',
  'scalar_type.cpp',
  'shape.cpp',
  'stats_calculator.cpp',
  'testing.cpp',
  'text.cpp',
)
