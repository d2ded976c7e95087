unit_tests = executable(
  'unit_tests',
  'main.cpp',
  include_directories: private_headers,
  dependencies: [dimly_dep, dependency('doctest')],
  override_options: ['optimization=0'],
  build_by_default: false,
)
test('unit', unit_tests, timeout: 600)
