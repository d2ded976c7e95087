# The build's own program links these too, so they need nothing but PEGTL's headers.
rule_grammar_sources = files('builder.cpp', 'encoding.cpp', 'rules.cpp', 'source.cpp')
grammar_sources = rule_grammar_sources + files(
  'exported_sizes.cpp',
  'notation.cpp',
  'statements.cpp',
)
