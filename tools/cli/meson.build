cli_sources = files(
  'allocations.cpp',
  'check.cpp',
  'infer.cpp',
  'main.cpp',
  'ops.cpp',
  'profile.cpp',
  'rules.cpp',
  'terminal.cpp',
  'test.cpp',
  'test_report.cpp',
)
