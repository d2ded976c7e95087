library_sources += files(
  'blur.cpp',
  'blurring.cpp',
  'case.cpp',
  'comparison.cpp',
  'contradiction.cpp',
  'expectation.cpp',
  'suite.cpp',
  'test_op.cpp',
)
tooling_sources += files('known_failures.cpp', 'update.cpp')
