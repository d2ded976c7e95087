subdir('cli')
subdir('lsp')
subdir('fuzz')
