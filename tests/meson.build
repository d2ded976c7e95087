# `./dev test` puts the Python tools here, and a later `./dev run` does not have them on its PATH.
python_tools = meson.project_source_root() / 'build/venv/bin'

# The tests' own code runs briefly, so it is only made quick to compile.
quick_build = {
  'cpp_pch': meson.project_source_root() / precompiled['cpp_pch'],
  'override_options': ['optimization=0'],
  'build_by_default': false,
}

subdir('unit')
subdir('recorder')

pytest = find_program('pytest', dirs: python_tools, required: get_option('tests'))
foreach folder : pytest.found() ? ['audit', 'cli', 'docs'] : []
  test(
    folder,
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', meson.current_source_dir() / folder],
    env: {'DIMLY': dimly_cli.full_path()},
    depends: dimly_cli,
    timeout: 600,
  )
endforeach

if pytest.found()
  test(
    'page',
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', meson.current_source_dir() / 'page'],
    env: {'DIMLY': dimly_cli.full_path()},
    depends: dimly_cli,
    suite: 'slow',
    timeout: 600,
  )
endif

test(
  'warnings',
  dimly_cli,
  args: ['check', '--strict', 'stdlib', 'ops', 'examples'],
  workdir: meson.project_source_root(),
)

own_cases = ['stdlib', 'ops', 'tests/language', 'tests/cases', 'tests/recorded']
run_cases = ['test', own_cases, '--known-failures', 'tests/tf-differences.txt']
test('cases', dimly_cli, args: run_cases, workdir: meson.project_source_root(), timeout: 120)
test(
  'blur',
  dimly_cli,
  args: [
    run_cases,
    '--blur',
    ['--known-failures', 'tests/tf-blur-differences.txt'],
    ['--known-failures', 'tests/missing-facts.txt'],
  ],
  workdir: meson.project_source_root(),
  timeout: 600,
)
subdir('embedding')
subdir('properties')
subdir('limits')
subdir('plans')
