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
  'model_cost.cpp',
  'model_dot.cpp',
  'model_json.cpp',
  'model_page.cpp',
  'model_review.cpp',
  'model_text.cpp',
  'ops.cpp',
  'profile.cpp',
  'ranges/search.cpp',
  'ranges/validity.cpp',
  'ranges/worst.cpp',
  'rules.cpp',
  'terminal.cpp',
  'test.cpp',
  'test_report.cpp',
  'trace.cpp',
)

read = import('fs')
configure_file(
  input: 'page/page_parts.hpp.in',
  output: 'page_parts.hpp',
  configuration: {
    'markup': read.read('page/page.html'),
    'style': read.read('page/page.css'),
    'script': read.read('page/page.js'),
  },
)
