library_sources += files(
  'builder.cpp',
  'source.cpp',
)
