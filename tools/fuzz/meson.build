fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz_targets',
    'calls.cpp',
    'targets.cpp',
    dependencies: tooling_dep,
    build_by_default: false,
  ),
  dependencies: tooling_dep,
)

if cpp.get_id() == 'clang'
  executable(
    'fuzzer',
    'main.cpp',
    'models.cpp',
    'rules.cpp',
    dependencies: fuzz_targets,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
