if pytest.found()
  test(
    'docs',
    pytest,
    args: ['-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
    env: {'DIMLY': dimly_cli.full_path()},
    depends: dimly_cli,
    timeout: 600,
  )
endif
