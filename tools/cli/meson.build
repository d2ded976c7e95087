# These stay out of their folder's unit: one replaces `operator new`, and CLI11 is slow to compile.
lone_cli_sources = files('allocations.cpp', 'main.cpp')
cli_sources = files(
  'check.cpp',
  'coverage.cpp',
  'doc.cpp',
  'fmt.cpp',
  'import.cpp',
  'import/expressions.cpp',
  'import/statements.cpp',
  'import/tokens.cpp',
  'infer.cpp',
  'model.cpp',
  'model_dot.cpp',
  'model_json.cpp',
  'model_text.cpp',
  'ops.cpp',
  'profile.cpp',
  'rules.cpp',
  'terminal.cpp',
  'test.cpp',
  'test_report.cpp',
  'trace.cpp',
)
