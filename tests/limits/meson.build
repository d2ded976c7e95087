limit_tests = executable(
  'limit_tests',
  'findings_test.cpp',
  'graphs_test.cpp',
  'loading_test.cpp',
  'main.cpp',
  'rules_test.cpp',
  dependencies: [fuzz_targets, dependency('doctest')],
  cpp_args: get_option('b_sanitize') == 'none' ? [] : ['-DDIMLY_SANITIZED'],
  kwargs: quick_build,
)
test('limits', limit_tests, workdir: meson.project_source_root(), suite: 'slow', timeout: 600)
