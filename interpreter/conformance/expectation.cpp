#include "interpreter/conformance/expectation.hpp"

#include <algorithm>

namespace dimly::detail {
namespace {

std::span<const NotationTree> alternatives_of(const NotationTree& tree) {
  return tree.kind == Notation::Choice ? std::span(tree.children) : std::span(&tree, 1);
}

std::optional<Origin> origin_of(const NotationTree& tree) {
  return tree.kind == Notation::Name ? origin_named(tree.text) : std::nullopt;
}

ExpectedDim by_value(const Dim& dim) {
  return {dim.is_unknown() ? ExpectedDim::Form::NoNumber : ExpectedDim::Form::Value, dim};
}

/// Expects the kind and the shape of `type`.
Expected shaped_like(const Type& type) {
  Expected expected{.kind = type.kind};
  if (type.kind == Type::Kind::Tensor) {
    expected.form = type.has_rank ? Expected::Form::Dims : Expected::Form::NoRank;
    for (const Dim& dim : type.dims) expected.dims.push_back({{by_value(dim)}, dim.to_string()});
  } else if (type.kind == Type::Kind::List) {
    expected.inner.emplace();
    for (const Type& item : type.inner) expected.inner->push_back({shaped_like(item)});
  } else if (!type.inner.empty()) {
    expected.inner.emplace().push_back({shaped_like(type.inner[0])});
  }
  return expected;
}

class ExpectationReader {
 public:
  ExpectationReader(const std::vector<Type>& inputs, const Limits& limits)
      : inputs_(inputs), limits_(limits), reader_(limits, &inputs) {}

  std::vector<Choice> values(const NotationTree& tree, bool identity) const {
    std::vector<Choice> choices;
    for (const NotationTree& child : tree.children) choices.push_back(choice(child, identity));
    return choices;
  }

 private:
  Choice choice(const NotationTree& tree, bool identity) const {
    Choice result;
    for (const NotationTree& one : alternatives_of(tree)) {
      if (one.kind == Notation::Absent) result.push_back({.kind = Type::Kind::Absent});
      if (one.kind == Notation::Tensor) result.push_back(tensor(one, identity));
      if (one.kind == Notation::Items) result.push_back(list(one));
      if (one.kind == Notation::Container) result.push_back(container(one, identity));
    }
    return result;
  }

  Expected tensor(const NotationTree& tree, bool identity) const {
    const bool typed = tree[0].kind == Notation::Name;
    const ScalarType dtype = typed ? read_dtype(tree[0]) : ScalarType::Undefined;
    require_shape(tree);
    Expected expected = shape(tree[typed ? 1 : 0], identity);
    expected.dtype = dtype;
    if (expected.form == Expected::Form::AnyShape && !expected.kind && tree.children.size() > 1) {
      expected.kind = Type::Kind::Tensor;
    }
    if (const auto* held = tree.find(Notation::Held)) expected.inner = values(*held, false);
    if (const auto* data = tree.find(Notation::Data))
      expected.contents = contents((*data)[0], dtype);
    return expected;
  }

  Expected shape(const NotationTree& tree, bool identity) const {
    if (tree.kind == Notation::Anything) return {};
    if (tree.kind == Notation::Input) return input(tree.text.substr(2), identity);
    if (tree.kind == Notation::Unknown)
      return {Expected::Form::NoRank, identity, Type::Kind::Tensor};
    check_limit(tree, tree.children.size(), limits_.rank, "dimensions", "rank");
    Expected expected{Expected::Form::Dims, identity, Type::Kind::Tensor};
    for (const NotationTree& child : tree.children) expected.dims.push_back(dim(child, identity));
    return expected;
  }

  Expected input(std::string_view digits, bool identity) const {
    const std::optional<int> index = number_in<int>(digits);
    if (!index || *index >= std::ssize(inputs_)) return {Expected::Form::Nothing};
    if (identity) return {.form = Expected::Form::Input, .input = *index};
    return shaped_like(inputs_[static_cast<std::size_t>(*index)]);
  }

  Expected container(const NotationTree& tree, bool identity) const {
    Expected expected{.kind = read_container_kind(tree)};
    const bool is_map = expected.kind == Type::Kind::Map;
    if (is_map) expected.dtype = read_dtype(tree[1]);
    expected.inner.emplace().push_back(choice(tree[is_map ? 2 : 1], identity));
    if (!is_map && tree.children.size() > 2) expected.length = dim(tree[2], false);
    return expected;
  }

  /// The items of a list have no origins, so they compare by value.
  Expected list(const NotationTree& tree) const {
    Expected expected{.kind = Type::Kind::List};
    if (tree.find(Notation::Ellipsis) == nullptr) {
      expected.inner = values(tree, false);
      expected.length = {{by_value(std::ssize(tree.children))},
                         std::to_string(tree.children.size())};
      return expected;
    }
    expected.inner.emplace().push_back(choice(tree[0], false));
    expected.length =
        tree.children.size() > 2 ? dim(tree[2], false) : DimChoice{{by_value({})}, "?"};
    return expected;
  }

  DimChoice dim(const NotationTree& tree, bool identity) const {
    DimChoice result{{}, std::string(tree.text)};
    for (const NotationTree& one : alternatives_of(tree)) {
      result.alternatives.push_back(one_dim(one, identity));
    }
    return result;
  }

  ExpectedDim one_dim(const NotationTree& tree, bool identity) const {
    if (tree.kind == Notation::Anything) return {};
    const std::optional<Origin> origin = origin_of(tree);
    if (!origin) return by_value(reader_.size(tree));
    const Dim* source = dim_at(inputs_, *origin);
    if (source == nullptr) return {ExpectedDim::Form::Nothing};
    return identity ? ExpectedDim{ExpectedDim::Form::Origin, {}, *origin} : by_value(*source);
  }

  ExpectedContents contents(const NotationTree& tree, ScalarType dtype) const {
    ExpectedContents result;
    for (const NotationTree* leaf : reader_.flatten(tree, result.shape)) {
      result.elements.emplace_back();
      if (leaf->kind != Notation::Anything) result.elements.back() = reader_.element(*leaf, dtype);
    }
    return result;
  }

  const std::vector<Type>& inputs_;
  const Limits& limits_;
  NotationReader reader_;
};

}  // namespace

bool names_origin(const NotationTree& tree) {
  return tree.kind == Notation::Input || origin_of(tree) ||
         std::ranges::any_of(tree.children, names_origin);
}

std::vector<Choice> read_expectation(const NotationTree& tree, const std::vector<Type>& inputs,
                                     bool identity, const Limits& limits) {
  return ExpectationReader(inputs, limits).values(tree, identity);
}

}  // namespace dimly::detail
