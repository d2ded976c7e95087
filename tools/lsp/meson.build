cli_sources += files(
  'connection.cpp',
  'positions.cpp',
  'server.cpp',
  'workspace.cpp',
)
