# `./dev test` puts the Python tools here, and a later `./dev run` does not have them on its PATH.
python_tools = meson.project_source_root() / 'build/venv/bin'

# The tests' own code runs briefly, so it is only made quick to compile.
quick_build = {
  'cpp_pch': meson.project_source_root() / standard_headers,
  'override_options': ['optimization=0'],
  'build_by_default': false,
}

subdir('unit')
subdir('recorder')

pytest = find_program('pytest', dirs: python_tools, required: get_option('tests'))
python_suites = {'cli': '', 'docs': '', 'audit': 'slow', 'page': 'slow'}
foreach folder, suite : pytest.found() ? python_suites : {}
  test(
    folder,
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', meson.current_source_dir() / folder],
    env: {'DIMLY': dimly_cli.full_path()},
    depends: dimly_cli,
    suite: suite,
    priority: 1,
    timeout: 600,
  )
endforeach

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
  suite: 'slow',
  timeout: 900,
)

with_python_tools = environment()
with_python_tools.prepend('PATH', python_tools)
foreach name, suite : {'corpora': '', 'corpora_resized': 'slow'}
  test(
    name,
    find_program('../tools/dev/corpora.sh'),
    args: [dimly_cli.full_path(), name],
    env: with_python_tools,
    depends: dimly_cli,
    suite: suite,
    timeout: 1200,
  )
endforeach

subdir('embedding')
subdir('properties')
subdir('limits')
subdir('plans')
