plans_agree = executable(
  'plans_agree',
  'main.cpp',
  dependencies: tooling_dep,
  override_options: ['optimization=0'],
  build_by_default: false,
)
test(
  'plans',
  plans_agree,
  args: ['stdlib', 'ops', 'tests/language', 'tests/cases', 'tests/models'],
  workdir: meson.project_source_root(),
  timeout: 600,
)
test(
  'recorded_plans',
  plans_agree,
  args: 'tests/recorded',
  workdir: meson.project_source_root(),
  suite: 'slow',
  timeout: 900,
)
