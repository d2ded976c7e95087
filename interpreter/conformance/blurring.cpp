#include "interpreter/conformance/blurring.hpp"

#include <algorithm>

#include "interpreter/notation/elements.hpp"

namespace dimly::detail {
namespace {

using Kind = Blur::Kind;

void add_blurs(const Type& type, std::vector<std::size_t>& path, std::vector<Blur>& blurs) {
  const auto offer = [&](bool possible, Kind kind, std::size_t index = 0) {
    if (possible) blurs.push_back({kind, path, index});
  };
  const auto dims = type.kind == Type::Kind::Sequence ? std::span(&type.length, 1) : type.dims;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    offer(can_be_named(dims[axis]), Kind::NameDim, axis);
    offer(!dims[axis].is_unknown(), Kind::HideDim, axis);
  }
  offer(type.contents.has_value(), Kind::HideContents);
  for (std::size_t at = 0; type.contents && at < type.contents->elements.size(); ++at) {
    const Element& element = type.contents->elements[at];
    const Dim* integer = std::get_if<Dim>(&element);
    offer(integer != nullptr && can_be_named(*integer), Kind::NameElement, at);
    offer(!is_unknown(element), Kind::HideElement, at);
  }
  offer(type.has_rank, Kind::HideRank);
  offer(type.dtype != ScalarType::Undefined, Kind::HideDtype);
  offer(!type.inner.empty(), Kind::HideInner);
  for (path.push_back(0); path.back() < type.inner.size(); ++path.back()) {
    add_blurs(type.inner[path.back()], path, blurs);
  }
  path.pop_back();
}

class Blurrer {
 public:
  explicit Blurrer(std::vector<Type> inputs)
      : result_{std::move(inputs), {}}, names_(symbols_in(result_.types)) {}

  void apply(const Blur& blur) {
    Type* type = find(blur.path);
    if (type == nullptr) return;
    const auto dim = [&]() -> Dim& {
      return type->kind == Type::Kind::Sequence ? type->length : type->dims[blur.index];
    };
    switch (blur.kind) {
      case Kind::NameDim:
        return name(dim(), blur.naming);
      case Kind::HideDim:
        dim() = {};
        return;
      case Kind::NameElement:
        return name(std::get<Dim>(type->contents->elements[blur.index]), blur.naming);
      case Kind::HideElement:
        type->contents->elements[blur.index] = Dim();
        return;
      case Kind::HideDtype:
        // Contents mean little without the type that they are computed in.
        type->dtype = ScalarType::Undefined;
        [[fallthrough]];
      case Kind::HideContents:
        return type->contents.reset();
      case Kind::HideRank:
        type->has_rank = false;
        return type->dims.clear();
      case Kind::HideInner:
        // For `xs: T...`, a bare `?` would be one of the items.
        if (type->kind == Type::Kind::List) {
          type->inner.assign(1, Type());
          type->length = {};
          return;
        }
        if (type->kind != Type::Kind::Tensor) *type = {};
        return type->inner.clear();
    }
  }

  BlurredInputs finish() && { return std::move(result_); }

 private:
  Type* find(std::span<const std::size_t> path) {
    Type* type = &result_.types[path[0]];
    for (const std::size_t step : path.subspan(1)) {
      if (step >= type->inner.size()) return nullptr;
      type = &type->inner[step];
    }
    return type;
  }

  void name(Dim& dim, Blur::Naming naming) {
    if (!can_be_named(dim)) return;
    const std::int64_t size = dim.number();
    if (naming == Blur::Naming::PlusOne && size > 0) {
      dim = new_symbol(size - 1) + 1;
    } else if (naming == Blur::Naming::Doubled) {
      dim = new_symbol(size / 2) * 2 + size % 2;
    } else if (naming == Blur::Naming::SharedByValue) {
      const auto [entry, is_new] = shared_.try_emplace(size);
      dim = is_new ? entry->second = new_symbol(size) : entry->second;
    } else {
      dim = new_symbol(size);
    }
  }

  Dim new_symbol(std::int64_t size) {
    const std::string name = names_.next();
    result_.sizes[name] = size;
    return Dim::symbol(name);
  }

  BlurredInputs result_;
  NewNames names_;
  std::map<std::int64_t, Dim> shared_;
};

}  // namespace

std::vector<Blur> possible_blurs(std::span<const Type> inputs) {
  std::vector<Blur> blurs;
  for (std::vector<std::size_t> path = {0}; path[0] < inputs.size(); ++path[0]) {
    add_blurs(inputs[path[0]], path, blurs);
  }
  return blurs;
}

BlurredInputs apply_blurs(std::vector<Type> inputs, std::vector<Blur> blurs) {
  if (blurs.empty()) return {std::move(inputs), {}};
  std::ranges::stable_sort(blurs, {}, &Blur::kind);
  Blurrer blurrer(std::move(inputs));
  for (const Blur& blur : blurs) blurrer.apply(blur);
  return std::move(blurrer).finish();
}

void for_each_dim(Type& type, const std::function<void(Dim&)>& visit) {
  for (Dim& dim : type.dims) visit(dim);
  for (Type& inner : type.inner) for_each_dim(inner, visit);
  visit(type.length);
  if (!type.contents) return;
  for (Element& element : type.contents->elements) {
    if (Dim* dim = std::get_if<Dim>(&element)) visit(*dim);
  }
}

std::set<std::string> symbols_in(std::vector<Type> types) {
  std::set<std::string> symbols;
  for (Type& type : types) {
    for_each_dim(type, [&](const Dim& dim) {
      for (std::string& symbol : dim.symbols()) symbols.insert(std::move(symbol));
    });
  }
  return symbols;
}

std::string NewNames::next() {
  constexpr std::size_t kLetters = 26;
  for (;; ++serial_) {
    std::string name(1, static_cast<char>('a' + serial_ % kLetters));
    if (serial_ >= kLetters) name += std::to_string(serial_ / kLetters);
    if (taken_.insert(name).second) return name;
  }
}

bool can_be_named(const Dim& dim) {
  return dim.is_number() && dim.number() >= 0 && dim.number() < INT64_MAX;
}

bool is_invented(std::string_view symbol) {
  return symbol.size() > 1 && symbol[0] == '_' &&
         symbol.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

}  // namespace dimly::detail
