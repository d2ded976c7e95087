subdir('unit')
subdir('recorder')
