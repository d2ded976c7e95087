#include "interpreter/registry/examples.hpp"

#include "interpreter/registry/layer.hpp"

namespace dimly::detail {
namespace {

/// The declaration that each version of one name starts.
using Versions = std::map<std::int64_t, const SyntaxTree*>;

/// Nothing if the declaration serves the newest version.
std::optional<std::int64_t> last_version_served(const Versions& versions, const SyntaxTree& op) {
  std::optional<std::int64_t> last;
  for (auto start = versions.rbegin(); start != versions.rend() && start->second != &op; ++start) {
    last = start->first - 1;
  }
  return last;
}

}  // namespace

std::vector<Example> examples_in(std::string_view text, std::span<const SyntaxTree> trees) {
  std::map<std::string_view, Versions> versions;
  for (const SyntaxTree& op : trees) {
    if (op.kind != Syntax::Op) continue;
    for (const grammar::DeclaredName& each : names_declared_by(op)) {
      versions[OpName("", each.name).name][each.version] = &op;
    }
  }
  std::vector<Example> examples;
  std::string pack;
  const char* counted = text.data();
  int line = 1;
  for (const SyntaxTree& tree : trees) {
    if (tree.kind == Syntax::Pack) pack = pack_name_of(tree);
    if (tree.kind != Syntax::Op) continue;
    const OpName op(pack, tree[0][0][0].text);
    const auto version = last_version_served(versions[op.name], tree);
    for (const SyntaxTree& item : tree.children.back().children) {
      if (item.kind != Syntax::Example) continue;
      line += static_cast<int>(std::count(counted, item.text.data(), '\n'));
      counted = item.text.data();
      examples.push_back({op.full(), version, pack, item.text, line});
    }
  }
  return examples;
}

}  // namespace dimly::detail
