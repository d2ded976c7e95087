pytest = find_program('pytest', required: get_option('tests'))
if pytest.found()
  test(
    'cli',
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
    env: {'DIMLY': dimly_cli.full_path()},
    depends: dimly_cli,
    timeout: 600,
  )
endif
