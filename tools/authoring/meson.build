tooling_sources += files(
  'case_layout.cpp',
  'catalog.cpp',
  'cursor.cpp',
  'declarations.cpp',
  'format.cpp',
  'layout.cpp',
  'rule_layout.cpp',
  'vocabulary.cpp',
)
subdir('warnings')
