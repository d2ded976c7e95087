" dimly's shape rules.
if exists('b:current_syntax')
  finish
endif

syntax match shapeCall "\<\h\w*\ze("
runtime! syntax/dimly_values.vim
syntax keyword shapeKeyword and as assume at each else error for from holding if in noting not or
syntax keyword shapeKeyword require return unchecked where
" These are ordinary names except at the start of a line.
syntax match shapeKeyword "\%(^\s*\|{\s*\)\@<=\%(attr\|example\|flops\|ignore\|let\|pack\|type\|use\|when\)\ze\s\+[^=; ]"
syntax match shapeKeyword "^\s*\%(op\|fn\|types\)\ze\s\+\h" nextgroup=shapeName skipwhite
syntax match shapeName "\h\w*\%(@\d\+\)\=\%(,\s*\h\w*\%(@\d\+\)\=\)*" contained
syntax region shapeString start=+"+ end=+"+ oneline contains=dimlyEscape,shapeBrace,shapeInsertion
syntax region shapeInsertion matchgroup=Special start="{" end="}" oneline contained contains=TOP
syntax match shapeBrace "{{" contained

highlight default link shapeKeyword Keyword
highlight default link shapeCall Function
highlight default link shapeName Function
highlight default link shapeString String
highlight default link shapeBrace SpecialChar

let b:current_syntax = 'shape'
