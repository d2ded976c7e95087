project('simdjson', 'cpp', version: '3.12.3', license: 'Apache-2.0')

# The kernel for AVX-512 gains little on a program's JSON, and not every compiler can build it.
headers = declare_dependency(
  include_directories: include_directories('include', is_system: true),
  compile_args: '-DSIMDJSON_IMPLEMENTATION_ICELAKE=0',
)
compiled = static_library(
  'simdjson',
  'src/simdjson.cpp',
  include_directories: 'src',
  dependencies: headers,
  override_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
meson.override_dependency('simdjson', declare_dependency(link_with: compiled, dependencies: headers))
