subdir('unit')
subdir('recorder')
subdir('cli')
