autocmd BufRead,BufNewFile *.shape setfiletype shape
autocmd BufRead,BufNewFile *.infer setfiletype infer
