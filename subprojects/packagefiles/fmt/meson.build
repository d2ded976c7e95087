project('fmt', 'cpp', version: '10.1.1', license: 'MIT')

# clang 20 and later reject the way in which this release checks formats as it compiles them.
headers = declare_dependency(
  include_directories: include_directories('include', is_system: true),
  compile_args: '-DFMT_CONSTEVAL=',
)
compiled = static_library(
  'fmt',
  'src/format.cc',
  dependencies: headers,
  override_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
meson.override_dependency('fmt', declare_dependency(link_with: compiled, dependencies: headers))
