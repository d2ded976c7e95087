library_sources += files(
  'calls.cpp',
  'closures.cpp',
  'contents.cpp',
  'expressions.cpp',
  'literals.cpp',
  'loops.cpp',
  'ops.cpp',
  'patterns.cpp',
  'resolver.cpp',
  'signatures.cpp',
  'statements.cpp',
)
