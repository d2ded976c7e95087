subdir('unit')
subdir('recorder')
subdir('cli')
subdir('docs')

own_cases = ['stdlib', 'ops', 'tests/language', 'tests/cases', 'tests/recorded']
test(
  'cases',
  dimly_cli,
  args: ['test', own_cases, '--known-failures', 'tests/tf-differences.txt'],
  workdir: meson.project_source_root(),
  timeout: 120,
)
subdir('embedding')
test(
  'blur',
  find_program('bash'),
  args: ['-c', '"$0" test --blur "$@" --known-failures <(cat tests/tf-*differences.txt)', dimly_cli, own_cases],
  workdir: meson.project_source_root(),
  timeout: 300,
)
subdir('properties')
subdir('limits')
