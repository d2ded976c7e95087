# The Python package: its sources, the extension and the program, all in one folder.
python = import('python').find_installation(pure: false)
package_dir = python.get_install_dir() / 'dimly'

python.install_sources(
  'dimly/__init__.py',
  'dimly/__main__.py',
  'dimly/_errors.py',
  'dimly/_expressions.py',
  'dimly/_graphs.py',
  'dimly/_models.py',
  'dimly/_native.pyi',
  'dimly/_registry.py',
  'dimly/_rules.py',
  'dimly/_scope.py',
  'dimly/_signature.py',
  'dimly/_types.py',
  'dimly/onnx.py',
  'dimly/py.typed',
  subdir: 'dimly',
)
install_data(meson.project_source_root() / 'NOTICE', install_dir: package_dir)

# Systems often have fmt only as a shared library. The wheel carries a copy, so that it works where
# fmt is not installed.
fmt_file = 'libfmt.so.' + fmt.version().split('.')[0]
fmt_path = fmt.get_variable(pkgconfig: 'libdir', default_value: '') / fmt_file
if fs.is_file(fmt_path)
  fs.copyfile(fmt_path, fmt_file, install: true, install_dir: package_dir)
endif
# Which of the two ends up in the wheel depends on the versions of meson and meson-python.
beside_itself = {'build_rpath': '$ORIGIN', 'install_rpath': '$ORIGIN'}

pybind11_headers = run_command(
  python, '-c', 'import pybind11; print(pybind11.get_include())',
  check: true,
).stdout().strip()

python.extension_module(
  '_native',
  ['graphs.cpp', 'native.cpp', 'rules.cpp', 'values.cpp'],
  # As one unit, they read pybind11 once.
  override_options: ['unity=on', 'unity_size=16'],
  cpp_args: ['-isystem', pybind11_headers],
  kwargs: beside_itself,
  link_args: cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  include_directories: private_headers,
  dependencies: [dimly_dep, python.dependency()],
  subdir: 'dimly',
  install: true,
)
program_placement = beside_itself + {'install_dir': package_dir}
