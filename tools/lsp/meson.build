cli_sources += files('connection.cpp', 'positions.cpp', 'workspace.cpp')
lone_cli_sources += files('server.cpp')
