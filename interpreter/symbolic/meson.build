library_sources += files(
  'algebra.cpp',
  'conditions.cpp',
  'constraints.cpp',
  'dim.cpp',
  'division.cpp',
  'facts.cpp',
  'learning.cpp',
  'printing.cpp',
  'prover.cpp',
  'symbols.cpp',
)
