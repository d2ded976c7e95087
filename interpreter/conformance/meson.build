library_sources += files(
  'blur.cpp',
  'blurring.cpp',
  'case.cpp',
  'comparison.cpp',
  'contradiction.cpp',
  'expectation.cpp',
  'fixture.cpp',
  'suite.cpp',
  'test_op.cpp',
)
