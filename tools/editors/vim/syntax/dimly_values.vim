" What rules and cases have in common.
syntax match dimlyOperator "->\|?\|\.\.\."
syntax match dimlyNumber "\<\d\+\%(\.\d\+\)\=\%([eE][-+]\=\d\+\)\=\>"
syntax match dimlyType "\<\%(q\=u\=int\d\+\|b\=float\d\w*\|complex\d\+\|bool\|string\|resource\|variant\)\>"
syntax match dimlyOrigin "\<\%(in\d\+\|d\d\+_\d\+\)\>"
syntax keyword dimlyConstant true false none
syntax match dimlyEscape "\\u\x\{4}\|\\[^u]" contained
syntax match dimlyComment "#.*" contains=@Spell

highlight default link dimlyOperator Operator
highlight default link dimlyNumber Number
highlight default link dimlyType Type
highlight default link dimlyOrigin Special
highlight default link dimlyConstant Constant
highlight default link dimlyEscape SpecialChar
highlight default link dimlyComment Comment
