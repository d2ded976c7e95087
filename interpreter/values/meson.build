library_sources += files(
  'arithmetic.cpp',
  'contents.cpp',
  'context.cpp',
  'exchange.cpp',
  'floats.cpp',
  'fractions.cpp',
  'joining.cpp',
  'knowledge.cpp',
  'logic.cpp',
  'printing.cpp',
  'rewriting.cpp',
  'tensors.cpp',
)
