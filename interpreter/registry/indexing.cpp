// Finding what a layer's files declare.
#include <fmt/format.h>

#include "interpreter/registry/layer.hpp"
#include "interpreter/registry/shipped.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

/// The name of the function that a text with a syntax error starts to declare, if it does.
std::optional<std::string_view> function_begun_by(std::string_view part) {
  part = {grammar::skip_space(part.data(), grammar::end_of(part), true), grammar::end_of(part)};
  if (!part.starts_with("fn ")) return std::nullopt;
  part = {grammar::skip_space(part.data() + 2, grammar::end_of(part), false),
          grammar::end_of(part)};
  return part.substr(0, part.find_first_of("( \t\n"));
}

}  // namespace

std::shared_ptr<const Layer> Layer::shipped(const Limits& limits) {
  auto layer = std::make_shared<Layer>(nullptr, limits);
  // The shipped rules load whatever limits a host sets for what they run on.
  layer->context_.limits = {};
  for (const ShippedFile& file : shipped_files()) layer->add_shipped(file);
  return layer;
}

void Layer::add_shipped(const ShippedFile& shipped) {
  RuleFile& file = files_.emplace_back(RuleFile{{std::string(shipped.path), shipped.text}});
  if (!shipped.index.empty() && shipped.index[0].kind == Syntax::Pack) {
    file.pack = shipped.index[0].name.of(shipped.text);
    file.is_checked = shipped.index[0].head == 0;
  }
  Pack& pack = packs_[file.pack];
  pack.shipped.emplace_back(&file, &shipped);
  pack.is_unread = true;
  for (Pack::Shelf& shelf : pack.shelves) shelf.is_unread.store(true, std::memory_order_relaxed);
}

std::size_t Layer::Pack::shelf_of(std::string_view op) {
  const std::size_t middle = op.empty() ? 0 : static_cast<unsigned char>(op[op.size() / 2]);
  return (op.size() + middle) % std::tuple_size_v<decltype(shelves)>;
}

// Like resolving on first use, these change a layer that is otherwise immutable.

Layer::Pack& Layer::opened(const Pack& pack) const {
  auto& open = const_cast<Pack&>(pack);
  const_cast<Layer&>(*this).index_shipped(
      open, open.is_unread,
      [](const ShippedName& each, std::string_view) { return each.kind != Syntax::Op; });
  return open;
}

const Layer::Ops& Layer::ops_on(const Pack& pack, std::size_t shelf) const {
  // An op needs the `use` and `ignore` lines of its file.
  Pack& open = opened(pack);
  const_cast<Layer&>(*this).index_shipped(
      open, open.shelves[shelf].is_unread, [&](const ShippedName& each, std::string_view text) {
        return each.kind == Syntax::Op &&
               Pack::shelf_of(OpName({}, each.name.of(text)).name) == shelf;
      });
  return open.shelves[shelf].ops;
}

template <typename Choice>
void Layer::index_shipped(Pack& pack, std::atomic<bool>& is_unread, Choice is_wanted) {
  if (!is_unread.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(opening_);
  if (!is_unread) return;
  for (const auto& [file, shipped] : pack.shipped) {
    const std::string_view text = shipped->text;
    for (const ShippedName& each : shipped->index) {
      if (each.kind == Syntax::Pack || !is_wanted(each, text)) continue;
      const std::string_view whole = each.declaration.of(text);
      if (declarations_.empty() || declarations_.back().text.data() != whole.data()) {
        declarations_.push_back({file, whole});
      }
      Declaration& declaration = declarations_.back();
      if (each.name.size != 0) {
        add_name(pack, each.kind, {each.name.of(text), each.version, each.head}, declaration);
      } else {
        read_header(*file, *tree_of(declaration));
      }
    }
  }
  is_unread.store(false, std::memory_order_release);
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
  for (const std::string_view part : grammar::split_declarations(text)) {
    auto parsed = grammar::parse_rules(text, part, limits_.nesting);
    std::ranges::move(parsed.trees, std::back_inserter(trees));
    if (!parsed.mistake) continue;
    if (part.data() > whole.mistake->at) complain(*parsed.mistake);
    if (const auto name = function_begun_by(part)) unreadable_functions_.insert(*name);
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
  for (const grammar::DeclaredName& name : names_declared_by(*declaration.tree)) {
    add_name(packs_[file.pack], declaration.tree->kind, name, declaration);
  }
}

void Layer::add_name(Pack& pack, Syntax kind, const grammar::DeclaredName& name,
                     Declaration& declaration) {
  if (kind == Syntax::Function) add_named(pack.functions, name.name, declaration);
  if (kind == Syntax::Types) add_named(pack.type_sets, name.name, declaration);
  if (kind == Syntax::Op) add_op(pack, name, declaration);
}

void Layer::add_op(Pack& pack, const grammar::DeclaredName& declared, Declaration& declaration) {
  const auto [written, version, head] = declared;
  const std::string_view name = OpName(declaration.file->pack, written).name;
  // The op's full name will hold a copy of the pack's.
  spend(*declaration.file, name, declaration.file->pack.size() / 16);
  OpEntry** link = &pack.shelves[Pack::shelf_of(name)].ops[name];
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
