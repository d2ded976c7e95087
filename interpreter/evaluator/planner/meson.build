library_sources += files(
  'builtins.cpp',
  'code.cpp',
  'control.cpp',
  'expressions.cpp',
  'fallback.cpp',
  'keeping.cpp',
  'ops.cpp',
  'patterns.cpp',
)
