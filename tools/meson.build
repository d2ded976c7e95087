subdir('cli')
subdir('lsp')
