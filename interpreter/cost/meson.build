library_sources += files(
  'accounts.cpp',
  'cost.cpp',
  'lifetimes.cpp',
  'parameters.cpp',
  'ranking.cpp',
  'replay.cpp',
)
