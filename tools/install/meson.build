# What `meson install` adds to the program and the static library.

# A compiled program runs with any release that has this in common with its own. Before 1.0 it
# includes the minor version.
version_parts = meson.project_version().split('.')
abi_version = version_parts[0] == '0' ? '0.' + version_parts[1] : version_parts[0]

dimly_shared = shared_library(
  'dimly',
  link_whole: dimly_library,
  dependencies: library_dependencies,
  link_args: cpp.get_supported_link_arguments(
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ),
  link_depends: 'exports.map',
  version: meson.project_version(),
  soversion: abi_version,
  install: true,
)

root = meson.project_source_root()
rules_dir = get_option('datadir') / 'dimly'
install_subdir(root / 'interpreter/include/dimly', install_dir: get_option('includedir'))
install_subdir(root / 'stdlib', install_dir: rules_dir)
install_subdir(root / 'ops', install_dir: rules_dir)
install_data(root / 'LICENSE', root / 'NOTICE', install_dir: get_option('datadir') / 'doc/dimly')

# A C program that links the static library does not get the C++ runtime by itself.
uses_libcxx = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <version>') != ''
runtime_libraries = [uses_libcxx ? '-lc++' : '-lstdc++', '-lm']

import('pkgconfig').generate(
  name: 'dimly',
  description: 'Shape inference for tensor ops and ONNX models',
  libraries: ['-L${libdir}', '-ldimly'],
  libraries_private: runtime_libraries + '-pthread',
  requires_private: system_libraries,
  variables: {'rulesdir': '${prefix}' / rules_dir},
)

# The package finds its files from its own place, so the prefix may be moved.
cmake_dir = get_option('libdir') / 'cmake/dimly'
to_prefix = []
foreach part : cmake_dir.split('/')
  to_prefix += '..'
endforeach
system_names = []
foreach library : system_libraries
  system_names += library.name()
endforeach
cmake_values = {
  'system_libraries': ';'.join(system_names),
  'version': meson.project_version(),
  'major_version': version_parts[0],
  'to_prefix': fs.is_absolute(cmake_dir) ? get_option('prefix') : '/'.join(to_prefix),
  'includedir': get_option('includedir'),
  'rules_dir': rules_dir,
  'shared_file': fs.name(dimly_shared.full_path()),
  'bindir': get_option('bindir'),
  'import_file': cpp.get_argument_syntax() == 'msvc' ? 'dimly.lib' : 'libdimly.dll.a',
}
foreach name : ['dimly-config.cmake', 'dimly-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: cmake_dir,
  )
endforeach
