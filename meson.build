project(
  'dimly',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2'],
)

# A subproject gives its parent the library, and a wheel holds the Python package alone.
for_wheel = get_option('wheel')
standalone = not meson.is_subproject() and not for_wheel

cpp = meson.get_compiler('cpp')
# GCC takes the evaluator's 16-byte values apart and packs them again at every step.
if get_option('optimization') in ['2', '3'] and cpp.get_id() == 'gcc'
  add_project_arguments('-fno-tree-sra', language: 'cpp')
endif
header_libraries = {'tao/pegtl.hpp': 'tao-pegtl-dev', 'protozero/version.hpp': 'libprotozero-dev'}
foreach header, package : header_libraries
  assert(cpp.has_header(header), f'<@header@> is missing; Debian has it in @package@')
endforeach
fmt = dependency('fmt', version: '>=9', not_found_message: 'Debian has it in libfmt-dev')
threads = dependency('threads')

public_headers = include_directories('interpreter/include')
private_headers = include_directories('.')

precompiled_header = 'interpreter/pch/standard.hpp'

# Each folder adds its files to this.
library_sources = []
subdir('grammar')
subdir('interpreter')

dimly_library = static_library(
  'dimly',
  library_sources,
  include_directories: [public_headers, private_headers],
  dependencies: [fmt, threads],
  cpp_args: ['-DDIMLY_VERSION="@0@"'.format(meson.project_version())],
  cpp_pch: precompiled_header,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  install: standalone,
)
dimly_dep = declare_dependency(
  link_with: dimly_library,
  include_directories: public_headers,
  dependencies: [fmt, threads],
)
meson.override_dependency('dimly', dimly_dep)

program_placement = {}
if for_wheel
  subdir('tools/python')
endif
if not meson.is_subproject()
  subdir('tools')
  # Declared here so that it is built as build/dimly.
  dimly_cli = executable(
    'dimly',
    cli_sources,
    dependencies: [
      tooling_dep,
      dependency('CLI11', not_found_message: 'Debian has it in libcli11-dev'),
      dependency('nlohmann_json', not_found_message: 'Debian has it in nlohmann-json3-dev'),
    ],
    cpp_pch: precompiled_header,
    install: true,
    kwargs: program_placement,
  )
endif
if standalone
  subdir('tools/install')
endif

tests_wanted = get_option('tests').require(standalone)
if dependency('doctest', required: tests_wanted).found()
  subdir('tests')
endif
