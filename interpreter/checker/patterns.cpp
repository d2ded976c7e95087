#include "interpreter/checker/resolver.hpp"

namespace dimly::detail {

Pattern Resolver::group(const std::vector<Pattern>& items, Pattern::Kind kind) {
  return {.kind = kind, .items = arena().copy<Pattern>(items)};
}

Pattern Resolver::pattern(const SyntaxTree& tree, Naming naming, Kinds may_be) {
  spend(tree.text, 4 + (repeat_names_ != nullptr ? repeat_names_->size() / 4 : 0));
  switch (tree.kind) {
    case Syntax::Unknown:
      return {};
    case Syntax::Name:
      return name_pattern(tree.text, naming, may_be);
    case Syntax::Required:
      return {.kind = Pattern::Kind::Require, .operand = expression(tree[0])};
    case Syntax::Brackets:
      return brackets(tree, naming);
    case Syntax::Tuple:
      return brackets(tree, Naming::BindsAnew);
    case Syntax::As:
      return group({pattern(tree[0], naming, may_be), pattern(tree[1], naming, may_be)},
                   Pattern::Kind::Both);
    case Syntax::Each:
      return each(tree);
    case Syntax::Typed: {
      const std::optional<Value> dtype = literal_value(tree[0], file_, scope_);
      if (!dtype || !dtype->is(Value::Kind::DType)) {
        mistake(tree[0].text, fmt::format("'{}' is no element type", tree[0].text));
      }
      Pattern typed = group({pattern(tree[1], naming, may_be)}, Pattern::Kind::Typed);
      typed.operand = constant(dtype.value_or(Value()), tree[0].text);
      return typed;
    }
    case Syntax::Container: {
      const bool is_sequence = tree[0].text == "seq";
      has_arity(tree.text, tree[0].text, tree.children.size() - 1, 1, is_sequence ? 2 : 1);
      Pattern container = group({pattern(tree[1], naming, kLists),
                                 tree.children.size() > 2 ? pattern(tree[2], naming) : Pattern{}},
                                Pattern::Kind::Container);
      container.form = is_sequence ? Type::Kind::Sequence : Type::Kind::Optional;
      return container;
    }
    default:
      mistake(tree.text, "'at' needs a run on each side, as in [*pre, d at axis, *post]");
      return {};
  }
}

Pattern Resolver::name_pattern(std::string_view name, Naming naming, Kinds may_be) {
  if (name == "_") return {};
  if (name == "true" || name == "false" || name == "none") {
    mistake(name, fmt::format("'{}' cannot be bound", name));
  }
  if (name == "None") mistake(name, std::string(kNoneAdvice));
  if (repeat_names_ != nullptr) {
    const auto again = std::ranges::find(*repeat_names_, name, &Pattern::name);
    if (again != repeat_names_->end() && again->kind == Pattern::Kind::Each) {
      mistake(name, fmt::format("'{}' is already collected by 'each'", name));
    } else if (again != repeat_names_->end()) {
      return {.kind = Pattern::Kind::Merge,
              .slot = again->slot,
              .operand = lookup(name)->node,
              .name = name};
    }
  }
  const Variable* earlier = lookup(name);
  const bool merges = naming == Naming::Merges && earlier != nullptr && !earlier->is_input;
  Pattern named{.kind = merges ? Pattern::Kind::Merge : Pattern::Kind::Bind,
                .slot = new_slots(),
                .name = name};
  if (merges) named.operand = expression({Syntax::Name, name, {}});
  const Node* reader =
      slot_node(named.slot, name, merges ? may_be | named.operand->may_be : may_be);
  define({name, reader});
  if (repeat_names_ == nullptr) return named;
  named.kind = Pattern::Kind::Merge;
  repeat_names_->push_back(named);
  named.operand = reader;
  return named;
}

Pattern Resolver::each(const SyntaxTree& tree) {
  const Pattern collected{.kind = Pattern::Kind::Each, .slot = new_slots(), .name = tree[0].text};
  define({collected.name, slot_node(collected.slot, collected.name, kLists)});
  if (repeat_names_ == nullptr) {
    mistake(tree.text, "'each' collects across a list input, so its pattern must end in '...'");
  } else {
    repeat_names_->push_back(collected);
  }
  return collected;
}

Pattern Resolver::repeated(const SyntaxTree& tree) {
  std::vector<Pattern> names;
  repeat_names_ = &names;
  const Pattern one = pattern(tree, Naming::Merges, kLists);
  repeat_names_ = nullptr;
  names.insert(names.begin(), one);
  return group(names, Pattern::Kind::Repeat);
}

Pattern Resolver::brackets(const SyntaxTree& tree, Naming naming) {
  const auto item_of = [&](const SyntaxTree& item) {
    if (item.kind != Syntax::Run) return pattern(item, naming);
    return item.children.empty() ? Pattern{} : pattern(item[0], naming, kLists);
  };
  const Trees parts = tree.children;
  if (parts.size() == 3 && parts[0].kind == Syntax::Run && parts[1].kind == Syntax::At &&
      parts[2].kind == Syntax::Run) {
    const Node* axis = expression(parts[1][1], kIntegers, "an axis");
    Pattern placed =
        group({item_of(parts[0]), item_of(parts[1][0]), item_of(parts[2])}, Pattern::Kind::At);
    placed.operand = axis;
    placed.slot = new_slots();
    axis_guesses_.push_back(slot_node(placed.slot, tree.text));
    // Only a run tries an unknown axis, so binding cannot compute this.
    oldest_varying_read_ = 0;
    return placed;
  }
  std::vector<Pattern> items;
  std::uint32_t run = Pattern::kNoRun;
  for (const SyntaxTree& item : parts) {
    if (item.kind == Syntax::Run && run != Pattern::kNoRun && tree.find(Syntax::At) == nullptr) {
      mistake(item.text, "two runs need a dimension with 'at' between them");
    }
    if (item.kind == Syntax::Run) run = static_cast<std::uint32_t>(items.size());
    items.push_back(item_of(item));
  }
  Pattern list = group(items);
  list.run = run;
  return list;
}

}  // namespace dimly::detail
