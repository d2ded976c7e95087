library_sources += files(
  'arithmetic.cpp',
  'context.cpp',
  'exchange.cpp',
  'floats.cpp',
  'knowledge.cpp',
  'logic.cpp',
  'printing.cpp',
  'rewriting.cpp',
  'tensors.cpp',
)
