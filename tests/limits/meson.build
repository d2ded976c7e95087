limit_tests = executable(
  'limit_tests',
  'findings_test.cpp',
  'graphs_test.cpp',
  'loading_test.cpp',
  'main.cpp',
  'rules_test.cpp',
  dependencies: [fuzz_targets, dependency('doctest')],
  cpp_args: get_option('b_sanitize') == 'none' ? [] : ['-DDIMLY_SANITIZED'],
  override_options: ['optimization=0'],
  build_by_default: false,
)
test('limits', limit_tests, workdir: meson.project_source_root(), timeout: 600)
