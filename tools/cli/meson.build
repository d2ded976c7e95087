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
  'json.cpp',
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

# MSVC takes no literal of more than 16 KB, so each paragraph becomes one of its own.
page_parts = {}
foreach part, file : {'markup': 'page.html', 'style': 'page.css', 'script': 'page.js'}
  page_parts += {part: import('fs').read('page' / file).replace('\n\n', '\n)part" R"part(\n')}
endforeach
configure_file(input: 'page/page_parts.hpp.in', output: 'page_parts.hpp', configuration: page_parts)
