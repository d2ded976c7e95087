# The tests of a back end skip themselves unless this Python has its framework.
recorder_python = find_program('python3', dirs: python_tools, required: false)
if recorder_python.found()
  test(
    'recorder',
    recorder_python,
    args: ['-B', '-m', 'unittest', 'discover', '-s', meson.current_source_dir()],
    suite: 'slow',
    timeout: 300,
  )
endif
