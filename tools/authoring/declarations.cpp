#include "tools/authoring/declarations.hpp"

#include <algorithm>

namespace dimly::detail {
namespace {

using Kind = Definition::Kind;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Without comments and line ends.
std::string on_one_line(std::string_view text) {
  std::string line;
  bool in_string = false;
  for (const char* at = text.data(); at < end_of(text);) {
    const char* next = in_string ? at : grammar::skip_space(at, end_of(text), true);
    if (next == end_of(text)) break;
    if (next != at && !line.ends_with('(') && *next != ')') line += ' ';
    const std::size_t size = *next == '\\' && next + 1 != end_of(text) ? 2 : 1;
    in_string = in_string != (*next == '"');
    line.append(next, size);
    at = next + size;
  }
  return line;
}

/// Makes the definitions of one text.
class Describer {
 public:
  Describer(std::string file, std::string_view text) : file_(std::move(file)), text_(text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\n') line_starts_.push_back(at + 1);
    }
  }

  Definition describe(Kind kind, std::string_view name, std::string_view signature) const {
    return {.kind = kind,
            .name = std::string(name),
            .signature = on_one_line(signature),
            .place = place_of(name)};
  }

  std::string comment_above(std::string_view part) const {
    std::size_t first = line_of(part);
    while (first > 0 && trimmed(line(first - 1)).starts_with('#')) --first;
    std::string comment;
    for (std::size_t number = first; number < line_of(part); ++number) {
      const std::string_view words = trimmed(line(number)).substr(1);
      comment.append(number == first ? "" : "\n")
          .append(words.substr(words.starts_with(' ') ? 1 : 0));
    }
    return comment;
  }

 private:
  std::size_t line_of(std::string_view part) const {
    const auto offset = static_cast<std::size_t>(part.data() - text_.data());
    const auto next = std::ranges::upper_bound(line_starts_, offset);
    return static_cast<std::size_t>(next - line_starts_.begin()) - 1;
  }

  std::string_view line(std::size_t number) const {
    const std::string_view rest = text_.substr(line_starts_[number]);
    return rest.substr(0, rest.find('\n'));
  }

  Place place_of(std::string_view name) const {
    const std::size_t number = line_of(name);
    const grammar::Position position = grammar::position_of(line(number), name.data());
    return {file_, static_cast<int>(number) + 1, position.column, std::string(line(number))};
  }

  std::string file_;
  std::string_view text_;
  std::vector<std::size_t> line_starts_ = {0};
};

class Indexer {
 public:
  explicit Indexer(IndexedFile& file)
      : file_(file), describer_(file.source.name, file.source.text) {}

  void add(const SyntaxTree& tree) {
    if (tree.kind == Syntax::Pack) file_.pack = pack_name_of(tree);
    if (tree.kind == Syntax::Use) file_.uses.emplace_back(pack_name_of(tree));
    if (tree.kind == Syntax::Types) add(Kind::TypeSet, tree[0].text, tree.text, tree);
    if (tree.kind == Syntax::Function) {
      add(Kind::Function, tree[0].text, {tree.text.data(), end_of(tree[1].text)}, tree);
    }
    for (const SyntaxTree& head : tree.children) {
      if (head.kind == Syntax::Head) add_head(head, tree);
    }
  }

 private:
  Definition& add(Kind kind, std::string_view name, std::string_view signature,
                  const SyntaxTree& declaration) {
    Definition& added = file_.definitions.emplace_back(describer_.describe(kind, name, signature));
    added.pack = file_.pack;
    added.comment = describer_.comment_above(declaration.text);
    added.source = declaration.text;
    return added;
  }

  void add_head(const SyntaxTree& head, const SyntaxTree& op) {
    const SyntaxTree* inputs = head.find(Syntax::Inputs);
    const SyntaxTree* results = head.find(Syntax::Results);
    const std::string ports = (inputs != nullptr ? on_one_line(inputs->text) : "") +
                              (results != nullptr ? " -> " + on_one_line(results->text) : "");
    const std::string own_comment = describer_.comment_above(head.text);
    for (const SyntaxTree& name : head.children) {
      if (name.kind != Syntax::OpName) continue;
      Definition& added = add(Kind::Op, OpName(file_.pack, name[0].text).name, "", op);
      added.version = version_of(name);
      added.signature = "op " + name_of(added).full();
      added.signature.append(name.text.substr(name[0].text.size())).append(ports);
      if (!own_comment.empty()) added.comment = own_comment;
    }
  }

  IndexedFile& file_;
  Describer describer_;
};

class Locals {
 public:
  explicit Locals(const Describer& describer) : describer_(describer) {}

  void collect(const SyntaxTree& tree) {
    declare(tree);
    for (const SyntaxTree& child : tree.children) collect(child);
  }

  std::vector<Definition> found;

 private:
  void declare(const SyntaxTree& tree) {
    switch (tree.kind) {
      case Syntax::Inputs:
        for (const SyntaxTree& port : tree.children) {
          if (port.kind == Syntax::Port) add(Kind::Variable, port[0], port.text);
        }
        return;
      case Syntax::Parameter:
        return add(Kind::Variable, *tree.find(Syntax::Name), tree.text);
      case Syntax::Attribute:
        add(Kind::Attribute, tree[0], tree.text);
        found.back().signature.insert(0, "attr ");
        found.back().comment = describer_.comment_above(tree.text);
        return;
      case Syntax::TypeLine:
        return add(Kind::Attribute, tree[0], tree.text);
      case Syntax::Ignore:
        for (const SyntaxTree& name : tree.children) {
          if (name.text != "*") add(Kind::Attribute, name, tree.text);
        }
        return;
      case Syntax::Patterns:
        return bind(tree, tree.text);
      case Syntax::For:
        return bind(tree[0], {tree.text.data(), end_of(tree[1].text)});
      case Syntax::Binding:
      case Syntax::From:
        return bind(tree[0], tree.text);
      default:
        return;
    }
  }

  void bind(const SyntaxTree& pattern, std::string_view statement) {
    if (pattern.kind == Syntax::Required) return;
    if (pattern.kind == Syntax::At) return bind(pattern[0], statement);
    if (pattern.kind == Syntax::Name && pattern.text != "_")
      add(Kind::Variable, pattern, statement);
    const bool has_label = pattern.kind == Syntax::Typed || pattern.kind == Syntax::Container;
    for (const SyntaxTree& child : std::span(pattern.children).subspan(has_label ? 1 : 0)) {
      bind(child, statement);
    }
  }

  void add(Kind kind, const SyntaxTree& name, std::string_view signature) {
    found.push_back(describer_.describe(kind, name.text, signature));
  }

  const Describer& describer_;
};

std::string_view declaration_around(std::string_view text, std::size_t offset) {
  const std::vector<std::string_view> parts = grammar::split_declarations(text);
  const auto holds = [&](std::string_view part) { return text.data() + offset < end_of(part); };
  const auto part = std::ranges::find_if(parts, holds);
  return part == parts.end() ? parts.back() : *part;
}

std::optional<std::vector<Definition>> parse_locals(const SourceFile& file, std::size_t offset) {
  const std::string_view part = declaration_around(file.text, offset);
  const auto parsed = grammar::parse_rules(file.text, part, Limits().nesting);
  if (parsed.mistake) return std::nullopt;
  const Describer describer(file.name, file.text);
  Locals locals(describer);
  for (const SyntaxTree& tree : parsed.trees) locals.collect(tree);
  return std::move(locals.found);
}

/// The file with the line of `offset` made harmless. What precedes an arrow or a brace stays.
SourceFile without_unfinished_line(SourceFile file, std::size_t offset) {
  std::string& text = file.text;
  const std::size_t start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const std::size_t end = std::min(text.find('\n', offset), text.size());
  const std::string_view line = std::string_view(text).substr(start, end - start);
  const std::size_t arrow = line.substr(0, offset - start).rfind("->");
  const std::size_t brace = line.substr(0, offset - start).find(") {");
  std::size_t kept = arrow != std::string_view::npos ? arrow + 2 : 0;
  if (brace != std::string_view::npos) kept = std::max(kept, brace + 3);
  const bool is_formula = line.starts_with("fn ") && line.find(") =") != std::string_view::npos;
  if (is_formula) kept = line.find(") =") + 3;
  std::string rest(line.size() - kept, ' ');
  if (is_formula && !rest.empty()) rest[0] = '?';
  const std::size_t last = line.find_last_not_of(" \t");
  if (last != std::string_view::npos && last >= kept && line[last] == '}' && !is_formula) {
    rest.back() = '}';
  }
  text.replace(start + kept, rest.size(), rest);
  return file;
}

}  // namespace

IndexedFile index_file(SourceFile source) {
  IndexedFile file{std::move(source)};
  Indexer indexer(file);
  const std::string_view text = file.source.text;
  const auto whole = grammar::parse_rules(text, text, Limits().nesting);
  for (const SyntaxTree& tree : whole.trees) indexer.add(tree);
  if (!whole.mistake) return file;
  for (const std::string_view part : grammar::split_declarations(text)) {
    const auto parsed = grammar::parse_rules(part, part, Limits().nesting);
    for (const SyntaxTree& tree : parsed.trees) indexer.add(tree);
  }
  return file;
}

std::vector<Definition> locals_at(const SourceFile& file, std::size_t offset) {
  if (auto locals = parse_locals(file, offset)) return *std::move(locals);
  return parse_locals(without_unfinished_line(file, offset), offset)
      .value_or(std::vector<Definition>());
}

std::vector<Definition> attributes_of(const Definition& op, const SourceFile& file) {
  std::size_t offset = 0;
  for (int line = 1; line < op.place.line; ++line) offset = file.text.find('\n', offset) + 1;
  std::vector<Definition> locals = locals_at(file, offset);
  std::erase_if(locals, [](const Definition& local) { return local.kind != Kind::Attribute; });
  return locals;
}

}  // namespace dimly::detail
