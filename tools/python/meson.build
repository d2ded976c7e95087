# The Python package: its sources, the extension and the program, all in one folder.
python = import('python').find_installation(pure: false)
package_dir = python.get_install_dir() / 'dimly'

python.install_sources(
  'dimly/__init__.py',
  'dimly/__main__.py',
  'dimly/_cost.py',
  'dimly/_errors.py',
  'dimly/_expressions.py',
  'dimly/_fx.py',
  'dimly/_graphs.py',
  'dimly/_models.py',
  'dimly/_native.pyi',
  'dimly/_registry.py',
  'dimly/_rules.py',
  'dimly/_scope.py',
  'dimly/_signature.py',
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
foreach library : [fmt] + format_libraries
  link = library.get_variable(pkgconfig: 'libdir', default_value: '') / 'lib@0@.so'.format(library.name())
  if fs.is_file(link)
    headers = run_command('objdump', '-p', link, check: true).stdout()
    soname = headers.split('SONAME')[1].split()[0]
    fs.copyfile(fs.parent(link) / soname, soname, install: true, install_dir: package_dir)
  endif
endforeach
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
