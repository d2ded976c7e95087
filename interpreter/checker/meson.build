library_sources += files(
  'calls.cpp',
  'expressions.cpp',
  'literals.cpp',
  'loops.cpp',
  'ops.cpp',
  'patterns.cpp',
  'resolver.cpp',
  'signatures.cpp',
  'statements.cpp',
)
