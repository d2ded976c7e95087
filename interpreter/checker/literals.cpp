// What is known without running anything: constants and sets of types.
#include <fmt/format.h>

#include <cmath>

#include "interpreter/checker/checker.hpp"
#include "interpreter/platform/reals.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

Value number_value(const SyntaxTree& tree, bool negated, const RuleFile& file, Scope& scope) {
  const std::string text = fmt::format("{}{}", negated ? "-" : "", tree.text);
  if (tree.kind == Syntax::Float) {
    if (const auto real = real_in(text)) return Value::floating(*real);
  } else if (const auto integer = number_in<std::int64_t>(text)) {
    return Value::number(*integer);
  }
  scope.report(file, tree.text, fmt::format("{} does not fit in 64 bits", text));
  return Value::unknown();
}

std::string characters_of(const SyntaxTree& literal, const RuleFile& file, Scope& scope) {
  scope.spend(file, literal.text, literal.text.size() / 8);
  std::string text;
  for (std::size_t at = 0; at < literal.text.size(); ++at) {
    const char next = literal.text[at];
    text += next;
    if ((next == '{' || next == '}') && literal.text.substr(at + 1).starts_with(next)) ++at;
  }
  Result<std::string> unescaped = unescape(text);
  if (!unescaped) scope.report(file, literal.text, unescaped.error().message);
  return unescaped ? *std::move(unescaped) : "";
}

std::optional<Value> named_value(std::string_view name) {
  if (name == "true" || name == "false") return Value::boolean(name == "true");
  if (name == "none") return Value::none();
  if (name == "inf") return Value::floating(INFINITY);
  const auto dtype = parse_scalar_type(name);
  return dtype && notation_name(*dtype) == name ? std::optional(Value::of(*dtype)) : std::nullopt;
}

}  // namespace

std::optional<Value> literal_value(const SyntaxTree& tree, const RuleFile& file, Scope& scope) {
  Arena& arena = scope.context().arena;
  switch (tree.kind) {
    case Syntax::Integer:
    case Syntax::Float:
      return number_value(tree, false, file, scope);
    case Syntax::Prefix:
      if (tree[0].text != "-" ||
          (tree[1].kind != Syntax::Integer && tree[1].kind != Syntax::Float)) {
        return std::nullopt;
      }
      return number_value(tree[1], true, file, scope);
    case Syntax::Unknown:
      return Value::unknown();
    case Syntax::Name:
      return named_value(tree.text);
    case Syntax::Literal:
      return Value::string(arena.copy(characters_of(tree, file, scope)));
    case Syntax::String: {
      std::string text;
      for (const SyntaxTree& part : tree.children) {
        if (part.kind != Syntax::Literal) return std::nullopt;
        text += characters_of(part, file, scope);
      }
      return Value::string(arena.copy(text));
    }
    case Syntax::List: {
      std::vector<Value> items;
      for (const SyntaxTree& child : tree.children) {
        const std::optional<Value> item = literal_value(child, file, scope);
        if (!item) return std::nullopt;
        items.push_back(*item);
      }
      return Value::list(arena.copy<Value>(items));
    }
    default:
      return std::nullopt;
  }
}

TypeSet check_type_set(const SyntaxTree& members, const RuleFile& file, Scope& scope) {
  TypeSet set;
  const auto admit = [&](std::int64_t since, TypeMask mask) {
    scope.spend(file, members.text, 1 + set.additions.size() / 8);
    const auto same =
        std::ranges::find(set.additions, since, &std::pair<std::int64_t, TypeMask>::first);
    if (same != set.additions.end()) {
      same->second |= mask;
    } else {
      set.additions.emplace_back(since, mask);
    }
  };
  for (const SyntaxTree& member : members.children) {
    const std::string_view name = member[0].text;
    const std::optional<Value> dtype = named_value(name);
    if (member.find(Syntax::TypeUnion) != nullptr) {
      scope.report(file, name, "only element types can be alternatives; leave the input untyped");
    } else if (dtype && dtype->is(Value::Kind::DType)) {
      admit(version_of(member), mask_of(dtype->dtype));
    } else if (const TypeSet* other = scope.type_set(name, file)) {
      for (const auto& [since, mask] : other->additions)
        admit(std::max(since, version_of(member)), mask);
    } else {
      std::vector<std::string_view> known = scope.type_set_names(file);
      for (unsigned code = 1; !notation_name(static_cast<ScalarType>(code)).empty(); ++code) {
        known.push_back(notation_name(static_cast<ScalarType>(code)));
      }
      scope.report(file, name, fmt::format("unknown type '{}'{}", name, suggestion(name, known)));
    }
  }
  return set;
}

}  // namespace dimly::detail
