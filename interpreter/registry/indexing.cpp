// Finding what a layer's files declare.
#include <fmt/format.h>

#include "interpreter/registry/layer.hpp"
#include "interpreter/registry/shipped.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

/// Takes the next word off the text, after any separators.
std::string_view take_word(std::string_view& text) {
  const auto is_word = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  const char* end = text.data() + text.size();
  const char* first = grammar::skip_space(text.data(), end, true);
  const char* last = std::find_if_not(first, end, is_word);
  text = {last, end};
  return {first, last};
}

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  if (found) text.remove_prefix(1);
  return found;
}

}  // namespace

std::string_view pack_name_of(const SyntaxTree& tree) {
  return tree[0].kind == Syntax::String ? tree[0].text.substr(1, tree[0].text.size() - 2)
                                        : tree[0].text;
}

std::shared_ptr<const Layer> Layer::shipped(const Limits& limits) {
  auto layer = std::make_shared<Layer>(nullptr, limits);
  // The shipped rules load whatever limits a host sets for what they run on.
  layer->context_.limits = {};
  for (const auto& [path, text] : shipped_files()) layer->index_shipped(path, text);
  return layer;
}

/// Reads only the first words of each declaration. The tests hold the shipped files to the layout
/// that this relies on.
void Layer::index_shipped(std::string_view name, std::string_view text) {
  RuleFile& file = files_.emplace_back(RuleFile{{std::string(name), text}});
  for (const std::string_view part : grammar::split_declarations(text)) {
    std::string_view rest = part;
    const std::string_view keyword = take_word(rest);
    if (keyword.empty()) continue;
    Declaration& declaration = declarations_.emplace_back(Declaration{&file, part});
    if (keyword == "op") {
      index_shipped_op(declaration);
    } else if (keyword == "fn") {
      add_named(packs_[file.pack].functions, take_word(rest), declaration);
    } else if (keyword == "types") {
      add_named(packs_[file.pack].type_sets, take_word(rest), declaration);
    } else if (const SyntaxTree* tree = tree_of(declaration)) {
      read_header(file, *tree);
    }
  }
}

void Layer::index_shipped_op(Declaration& declaration) {
  std::string_view rest = declaration.text.substr(0, declaration.text.find('{'));
  for (std::size_t head = 0; take_word(rest) == "op"; ++head) {
    do {
      const std::string_view name = take_word(rest);
      const std::string_view digits = take(rest, '@') ? take_word(rest) : "0";
      add_op(declaration, head, name, number_in<std::int64_t>(digits).value_or(0));
    } while (take(rest, ','));
    rest.remove_prefix(std::min(rest.find("\nop "), rest.size()));
  }
}

void Layer::add_text(std::string file, std::string text) {
  files_.push_back({{std::move(file), texts_.emplace_back(std::move(text))}});
}

void Layer::index_file(RuleFile& file) {
  std::vector<SyntaxTree> trees = parse_file(file);
  for (const SyntaxTree& tree : trees) {
    if (tree.kind == Syntax::Pack && &tree != trees.data()) {
      report(file, tree.text, "'pack' must come first, and only once", Error::Kind::RuleFault);
    }
    read_header(file, tree);
  }
  for (SyntaxTree& tree : trees) index(file, std::move(tree));
}

/// After a syntax error, the declarations that follow are still read.
std::vector<SyntaxTree> Layer::parse_file(RuleFile& file) {
  const std::string_view text = file.source.text;
  auto whole = grammar::parse_rules(text, text, limits_.nesting);
  if (!whole.mistake) return std::move(whole.trees);
  const auto complain = [&](const grammar::Diagnostic& mistake) {
    report(file, {mistake.at, mistake.at}, mistake.message,
           mistake.is_limit ? Error::Kind::Limit : Error::Kind::Malformed);
  };
  complain(*whole.mistake);
  std::vector<SyntaxTree> trees;
  for (std::string_view part : grammar::split_declarations(text)) {
    auto parsed = grammar::parse_rules(text, part, limits_.nesting);
    std::ranges::move(parsed.trees, std::back_inserter(trees));
    if (!parsed.mistake) continue;
    if (part.data() > whole.mistake->at) complain(*parsed.mistake);
    if (take_word(part) == "fn") unreadable_functions_.insert(take_word(part));
  }
  return trees;
}

void Layer::read_header(RuleFile& file, const SyntaxTree& tree) {
  if (tree.kind == Syntax::Pack) {
    file.pack = pack_name_of(tree);
    file.is_checked = !has_mark(tree, "unchecked");
    packs_[file.pack];
  } else if (tree.kind == Syntax::Use) {
    file.uses.emplace_back(pack_name_of(tree));
    uses_.emplace_back(&file, pack_name_of(tree));
  } else if (tree.kind == Syntax::Ignore) {
    for (const SyntaxTree& name : tree.children) file.ignored.push_back(name.text);
  }
}

void Layer::index(const RuleFile& file, SyntaxTree tree) {
  Declaration& declaration = declarations_.emplace_back(
      Declaration{&file, tree.text, std::make_unique<SyntaxTree>(std::move(tree))});
  const SyntaxTree& whole = *declaration.tree;
  if (whole.kind == Syntax::Function)
    add_named(packs_[file.pack].functions, whole[0].text, declaration);
  if (whole.kind == Syntax::Types)
    add_named(packs_[file.pack].type_sets, whole[0].text, declaration);
  if (whole.kind != Syntax::Op) return;
  for (std::size_t head = 0; head + 1 < whole.children.size(); ++head) {
    for (const SyntaxTree& name : whole[head].children) {
      if (name.kind == Syntax::OpName) add_op(declaration, head, name[0].text, version_of(name));
    }
  }
}

void Layer::add_op(Declaration& declaration, std::size_t head, std::string_view name,
                   std::int64_t version) {
  // The op's full name will hold a copy of the pack's.
  spend(*declaration.file, name, declaration.file->pack.size() / 16);
  OpEntry** link = &packs_[declaration.file->pack].ops[name];
  for (; *link != nullptr && (*link)->version > version; link = &(*link)->older) {
    spend(*declaration.file, name, 1);
  }
  if (*link != nullptr && (*link)->version == version) {
    return report_again(declaration, name, *(*link)->declaration);
  }
  *link = &entries_.emplace_back(name, version, this, &declaration, head, *link);
}

template <typename Resolved>
void Layer::add_named(Names<Resolved>& names, std::string_view name, Declaration& declaration) {
  const auto [place, is_new] = names.try_emplace(name, Named<Resolved>{&declaration});
  if (!is_new) report_again(declaration, name, *place->second.declaration);
}

void Layer::report_again(const Declaration& declaration, std::string_view name,
                         const Declaration& earlier) {
  const Source& source = earlier.file->source;
  report(*declaration.file, name,
         fmt::format("'{}' is already defined at {}:{}", name, source.file,
                     grammar::position_of(source.text, earlier.text.data()).line),
         Error::Kind::RuleFault);
}

void Layer::add_host_function(std::string name, HostEntry entry) {
  host_functions_[std::move(name)] = std::move(entry);
}

}  // namespace dimly::detail
