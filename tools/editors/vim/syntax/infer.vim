" dimly's conformance cases.
if exists('b:current_syntax')
  finish
endif

runtime! syntax/dimly_values.vim
syntax keyword inferKeyword error outputs INFER_OK INFER_ERROR
syntax match inferKeyword "^\s*\%(compare\|load\|tolerance\|use\)\>"
syntax match inferKeyword "^\s*op\>" nextgroup=inferOp skipwhite
syntax match inferKeyword "^\s*test\>" nextgroup=inferTitle skipwhite
syntax match inferOp "[^ \t(@#]\+" contained
syntax match inferTitle "[^#]\+" contained
syntax match inferComment "^\s*//.*\|\%();\s*\)\@<=//.*"
syntax region inferString start=+"+ end=+"+ oneline contains=dimlyEscape
syntax region inferString start=+`+ end=+`+ oneline contains=dimlyEscape

highlight default link inferKeyword Keyword
highlight default link inferOp Function
highlight default link inferTitle Title
highlight default link inferComment Comment
highlight default link inferString String

let b:current_syntax = 'infer'
