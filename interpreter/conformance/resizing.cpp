#include "interpreter/conformance/resizing.hpp"

#include <algorithm>

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/notation/elements.hpp"

namespace dimly::detail {
namespace {

/// Contents that decide a shape have an element or two for each axis. Longer ones are data.
constexpr std::size_t kMostElements = 16;
/// Keeps the work for a case with very many inputs in bounds.
constexpr std::size_t kMostSymbols = 128;
/// More elements of eight bytes than this cannot be addressed.
constexpr std::int64_t kLargestCount = std::int64_t{1} << 60;

enum class Sharing : std::uint8_t { ByValue, None };
/// A tensor can only change its shape without its contents. Those of a scalar are never dropped.
enum class Treatment : std::uint8_t { Fixed, Named, Dropped };

bool is_integer(ScalarType dtype) {
  return dtype >= ScalarType::Int2 && dtype <= ScalarType::UInt64;
}

class Generalizer {
 public:
  Generalizer(std::span<const Type> inputs, Sharing sharing, Treatment treatment)
      : family_{{inputs.begin(), inputs.end()}, {}},
        names_(symbols_in(family_.inputs)),
        sharing_(sharing),
        treatment_(treatment) {}

  Family finish() && {
    for (Type& type : family_.inputs) generalize(type);
    return std::move(family_);
  }

 private:
  void generalize(Type& type) {
    if (type.contents && treatment_ == Treatment::Dropped && !type.contents->shape.empty()) {
      type.contents.reset();
    }
    if (type.contents) return name_elements(type.contents->elements);
    for (Dim& dim : type.dims) name(dim);
    if (type.kind == Type::Kind::Sequence) name(type.length);
    for (Type& inner : type.inner) generalize(inner);
  }

  void name_elements(std::vector<Element>& elements) {
    if (treatment_ != Treatment::Named || elements.size() > kMostElements) return;
    for (Element& element : elements) {
      Dim* integer = std::get_if<Dim>(&element);
      if (integer != nullptr && integer->is_number()) name(*integer);
    }
  }

  void name(Dim& dim) {
    if (!(dim.is_unknown() || can_be_named(dim)) || ++count_ > kMostSymbols) return;
    if (dim.is_unknown()) {
      dim = Dim::symbol(names_.next());
      return;
    }
    Dim& symbol = by_value_[dim.number()];
    if (symbol.is_unknown() || sharing_ == Sharing::None) {
      const std::string name = names_.next();
      family_.home[name] = dim.number();
      symbol = Dim::symbol(name);
    }
    dim = symbol;
  }

  Family family_;
  NewNames names_;
  Sharing sharing_;
  Treatment treatment_;
  std::map<std::int64_t, Dim> by_value_;
  std::size_t count_ = 0;
};

void resize(Type& type, const Sizes& sizes, Valuer& valuer) {
  if (type.contents && is_floating(type.dtype)) {
    type = type.at(sizes);
  } else {
    for_each_dim(type, [&](Dim& dim) { dim = valuer.at(dim, sizes); });
  }
}

bool suits(const Element& element, ScalarType dtype) {
  const Dim* dim = std::get_if<Dim>(&element);
  if (dim == nullptr || !dim->is_number() || !is_integer(dtype)) return true;
  const int bits = bit_width(dtype) - (is_unsigned(dtype) ? 0 : 1);
  const Wide lowest = is_unsigned(dtype) ? 0 : -(Wide{1} << bits);
  return dim->number() >= lowest && dim->number() < Wide{1} << bits;
}

bool suits(const Contents& contents, const Type& type) {
  const auto agrees = [](const Dim& dim, std::int64_t size) {
    return !dim.is_number() || dim.number() == size;
  };
  return (!type.has_rank || std::ranges::equal(type.dims, contents.shape, agrees)) &&
         std::ranges::all_of(contents.elements, [&](auto& one) { return suits(one, type.dtype); });
}

bool can_exist(const Type& type) {
  std::int64_t count = 1;
  for (const Dim& dim : type.dims) {
    if (!dim.is_number()) continue;
    count = saturate(Wide{count} * std::max<std::int64_t>(dim.number(), 1));
    if (dim.number() < 0 || count > kLargestCount) return false;
  }
  return (!type.length.is_number() || type.length.number() >= 0) &&
         (!type.contents || suits(*type.contents, type)) && detail::can_exist(type.inner);
}

bool is_spelled_out(const Type& type) {
  if (type.kind == Type::Kind::Tensor && !type.has_rank) return false;
  if (type.kind == Type::Kind::Sequence && type.length.is_unknown()) return false;
  if (type.contents && std::ranges::any_of(type.contents->elements, is_unknown)) return false;
  return std::ranges::none_of(type.dims, &Dim::is_unknown) && detail::is_spelled_out(type.inner);
}

/// How many elements to make up for the tensor, if any.
std::optional<std::size_t> room_in(const Type& type) {
  const bool is_real = type.dtype >= ScalarType::Half && type.dtype <= ScalarType::Double;
  const bool is_wide = is_integer(type.dtype) && bit_width(type.dtype) >= 8;
  if (type.contents || !(is_real || is_wide || type.dtype == ScalarType::Bool)) return std::nullopt;
  if (type.kind != Type::Kind::Tensor || !type.has_rank) return std::nullopt;
  Wide count = 1;
  for (const Dim& dim : type.dims) {
    count *= dim.number();
    if (!dim.is_number() || count > kMostElements || count <= 0) return std::nullopt;
  }
  return static_cast<std::size_t>(count);
}

Element element_of(std::size_t value, ScalarType dtype) {
  if (dtype == ScalarType::Bool) return value % 2 != 0;
  if (is_floating(dtype)) return static_cast<double>(value);
  return Dim(static_cast<std::int64_t>(value));
}

}  // namespace

std::vector<Family> families_of(std::span<const Type> inputs) {
  std::vector<Family> families;
  std::set<std::string> seen;
  const auto offer = [&](Family family) {
    if (symbols_in(family.inputs).empty() || !seen.insert(to_string(family.inputs)).second) return;
    families.push_back(std::move(family));
  };
  offer({{inputs.begin(), inputs.end()}, {}});
  for (const Treatment treatment : {Treatment::Fixed, Treatment::Named, Treatment::Dropped}) {
    for (const Sharing sharing : {Sharing::ByValue, Sharing::None}) {
      offer(Generalizer(inputs, sharing, treatment).finish());
    }
  }
  if (families.empty()) families.push_back({{inputs.begin(), inputs.end()}, {}});
  return families;
}

std::vector<Type> resized(std::vector<Type> inputs, const Sizes& sizes, Valuer& valuer) {
  for (Type& type : inputs) resize(type, sizes, valuer);
  return inputs;
}

bool can_exist(std::span<const Type> inputs) {
  return std::ranges::all_of(inputs, [](const Type& type) { return can_exist(type); });
}

bool is_spelled_out(std::span<const Type> inputs) {
  return std::ranges::all_of(inputs, [](const Type& type) { return is_spelled_out(type); });
}

bool fill(std::vector<Type>& inputs, Filling filling) {
  if (filling == Filling::None) return false;
  constexpr std::size_t kStarts = 3;
  std::size_t filled = 0;
  for (Type& type : inputs) {
    const std::optional<std::size_t> count = room_in(type);
    if (!count) continue;
    Contents& contents = type.contents.emplace();
    for (const Dim& dim : type.dims) contents.shape.push_back(dim.number());
    for (std::size_t at = 0; at < *count; ++at) {
      const std::size_t same = filling == Filling::Ones ? 1 : 0;
      contents.elements.push_back(
          element_of(filling == Filling::Rising ? filled % kStarts + at : same, type.dtype));
    }
    ++filled;
  }
  return filled > 0;
}

}  // namespace dimly::detail
