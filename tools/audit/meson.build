# The command line's own objects, so that what is audited is what ships.
dimly_audited = executable(
  'dimly-audited',
  'claim_log.cpp',
  objects: dimly_cli.extract_all_objects(recursive: false),
  dependencies: tooling_dep,
  override_options: tool_options,
  build_by_default: false,
)
