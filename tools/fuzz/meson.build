fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz_targets',
    'calls.cpp',
    'targets.cpp',
    dependencies: tooling_dep,
    override_options: get_option('b_sanitize') == 'none' ? ['optimization=0'] : [],
    build_by_default: false,
  ),
  dependencies: tooling_dep,
)

if cpp.get_id() == 'clang'
  executable(
    'fuzzer',
    'json.cpp',
    'main.cpp',
    'models.cpp',
    'rules.cpp',
    dependencies: fuzz_targets,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
