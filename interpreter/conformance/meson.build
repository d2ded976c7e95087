library_sources += files(
  'blur.cpp',
  'blurring.cpp',
  'case.cpp',
  'comparison.cpp',
  'contradiction.cpp',
  'expectation.cpp',
  'known_failures.cpp',
  'suite.cpp',
  'test_op.cpp',
  'update.cpp',
)
