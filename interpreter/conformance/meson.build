library_sources += files(
  'case.cpp',
  'comparison.cpp',
  'expectation.cpp',
  'known_failures.cpp',
  'suite.cpp',
  'test_op.cpp',
)
