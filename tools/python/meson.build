# The Python package: its sources, the extension and the program, all in one folder.
python = import('python').find_installation(pure: false)
package_dir = python.get_install_dir() / 'dimly'

python.install_sources(
  'dimly/__init__.py',
  'dimly/__main__.py',
  'dimly/_cost.py',
  'dimly/_errors.py',
  'dimly/_expressions.py',
  'dimly/_fakes.py',
  'dimly/_fx.py',
  'dimly/_graphs.py',
  'dimly/_models.py',
  'dimly/_native.pyi',
  'dimly/_onnx_nodes.py',
  'dimly/_registry.py',
  'dimly/_rules.py',
  'dimly/_schemas.py',
  'dimly/_scope.py',
  'dimly/_signature.py',
  'dimly/_sym_ints.py',
  'dimly/_tables.py',
  'dimly/_types.py',
  'dimly/onnx.py',
  'dimly/py.typed',
  'dimly/torch.py',
  subdir: 'dimly',
)
install_data(meson.project_source_root() / 'NOTICE', install_dir: package_dir)

# Systems often have these only as shared libraries. The wheel carries a copy of each, under the
# name that programs ask for, so that it works where they are not installed.
foreach library : system_libraries
  link = library.get_variable(pkgconfig: 'libdir', default_value: '') / 'lib@0@.so'.format(library.name())
  if fs.is_file(link)
    headers = run_command('objdump', '-p', link, check: true).stdout()
    soname = headers.split('SONAME')[1].split()[0]
    fs.copyfile(fs.parent(link) / soname, soname, install: true, install_dir: package_dir)
  endif
endforeach
# Which of the two ends up in the wheel depends on the versions of meson and meson-python.
beside_itself = {'build_rpath': '$ORIGIN', 'install_rpath': '$ORIGIN'}

nanobind = run_command(
  python, '-c', 'import nanobind, os; print(os.path.dirname(nanobind.__file__))',
  check: true,
).stdout().strip()
# From Python 3.12 on, one build serves all later versions.
is_stable = (
  python.language_version().version_compare('>=3.12')
  and python.get_variable('Py_GIL_DISABLED', 0) != 1
  and meson.version().version_compare('>=1.3')
)
binding = declare_dependency(
  # include_directories() would refuse a virtual environment inside the source folder.
  compile_args: [
    '-isystem' + nanobind / 'include',
    '-isystem' + nanobind / 'ext/robin_map/include',
    '-DNB_DOMAIN=dimly',
    is_stable ? '-DPy_LIMITED_API=0x030c0000' : [],
  ],
  dependencies: python.dependency().partial_dependency(compile_args: true, includes: true),
)
nanobind_library = static_library(
  'nanobind',
  nanobind / 'src/nb_combined.cpp',
  cpp_args: ['-DNB_COMPACT_ASSERTIONS', cpp.get_supported_arguments('-fno-strict-aliasing')],
  dependencies: binding,
  override_options: ['warning_level=0', 'werror=false'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

extension = beside_itself + {
  'sources': ['calls.cpp', 'graphs.cpp', 'native.cpp', 'rules.cpp', 'values.cpp'],
  # As one unit, they read nanobind once.
  'override_options': ['unity=on', 'unity_size=16'],
  'link_with': nanobind_library,
  'link_args': cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  'include_directories': private_headers,
  'dependencies': [dimly_dep, binding],
  'subdir': 'dimly',
  'install': true,
}
if is_stable and meson.version().version_compare('>=1.3')
  python.extension_module('_native', limited_api: '3.12', kwargs: extension)
else
  python.extension_module('_native', kwargs: extension)
endif
program_placement = beside_itself + {'install_dir': package_dir}
