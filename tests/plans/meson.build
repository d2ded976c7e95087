plans_agree = executable('plans_agree', 'main.cpp', dependencies: tooling_dep, kwargs: quick_build)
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
