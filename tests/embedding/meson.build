add_languages('c', native: false)
c_interface = executable(
  'c_interface',
  'c_interface.c',
  dependencies: dimly_dep,
  override_options: ['c_std=c99'],
  build_by_default: false,
)
example_model = meson.project_source_root() / 'examples/custom_op/model.onnx'
saved_model = meson.project_source_root() / 'tests/models/tagger'
test('c_interface', c_interface, args: [example_model, saved_model, meson.project_version()])

threads_test = executable('threads', 'threads.cpp', dependencies: dimly_dep, build_by_default: false)
test('threads', threads_test, args: example_model, timeout: 300)

gtest = dependency('gtest', version: '>=1.10', main: true, required: get_option('tests'))
if gtest.found()
  tensorflow_style = executable(
    'tensorflow_style',
    'tensorflow_style.cpp',
    meson.project_source_root() / 'examples/pad_test.cpp',
    dependencies: [dimly_dep, gtest],
    override_options: ['optimization=0'],
    build_by_default: false,
  )
  test('tensorflow_style', tensorflow_style)
endif

# These work in temporary folders, on an installed copy or a copy of the sources.
if pytest.found()
  foreach name : ['adapters', 'cmake_subproject', 'install', 'subproject', 'thread_sanitizer', 'wheel', 'wraps']
    test(
      name,
      pytest,
      args: ['-q', '-p', 'no:cacheprovider', files(f'test_@name@.py')],
      env: {'DIMLY_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
      depends: [dimly_cli, dimly_shared],
      suite: ['slow', 'package'],
      timeout: 3600,
    )
  endforeach
endif
