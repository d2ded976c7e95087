unit_tests = executable(
  'unit_tests',
  'chaining_test.cpp',
  'checker_test.cpp',
  'conformance_test.cpp',
  'control_flow_test.cpp',
  'graph_test.cpp',
  'hosts_test.cpp',
  'main.cpp',
  'model_files_test.cpp',
  'notation_test.cpp',
  'onnx_test.cpp',
  'runtime_test.cpp',
  'testing_test.cpp',
  cpp_args: ['-DDIMLY_SOURCE="@0@"'.format(meson.project_source_root())],
  dependencies: [tooling_dep, dependency('doctest')],
  kwargs: quick_build,
)
test('unit', unit_tests, timeout: 600)
