tooling_sources += files(
  'coverage.cpp',
  'observed_run.cpp',
  'trace.cpp',
)
