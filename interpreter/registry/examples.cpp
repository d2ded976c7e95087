#include "interpreter/registry/examples.hpp"

#include "interpreter/registry/layer.hpp"
#include "interpreter/runtime/text.hpp"

namespace dimly::detail {

Result<std::vector<Example>> examples_in(std::string_view text, std::string file,
                                         const Limits& limits) {
  const auto parsed = grammar::parse_rules(text, text, limits.nesting);
  if (parsed.mistake) return error_of(*parsed.mistake, std::move(file), text);
  std::vector<Example> examples;
  std::string pack;
  const char* counted = text.data();
  int line = 1;
  for (const SyntaxTree& tree : parsed.trees) {
    if (tree.kind == Syntax::Pack) pack = pack_name_of(tree);
    if (tree.kind != Syntax::Op) continue;
    const SyntaxTree& name = tree[0][0];
    const auto version = name.find(Syntax::Version) != nullptr ? std::optional(version_of(name)) : std::nullopt;
    for (const SyntaxTree& item : tree.children.back().children) {
      if (item.kind != Syntax::Example) continue;
      line += static_cast<int>(std::count(counted, item.text.data(), '\n'));
      counted = item.text.data();
      examples.push_back({qualified(pack, name[0].text), version, pack, item.text, line});
    }
  }
  return examples;
}

}  // namespace dimly::detail
