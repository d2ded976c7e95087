runtime! ftplugin/shape.vim
