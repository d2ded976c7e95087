// Symbols and their names.
#include <fmt/format.h>

#include <atomic>
#include <chrono>

#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

/// The first of the consecutive identities of one algebra's symbols. They are spread over 62 bits
/// by the time too, so that results that are kept or sent elsewhere do not meet their like.
std::uint64_t first_identity() {
  static std::atomic<std::uint64_t> algebras = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return 1 + (mix_hash(mix_hash(0, ++algebras), static_cast<std::uint64_t>(now)) >> 2U);
}

}  // namespace

const Atom* Algebra::find_symbol(std::string_view name) const {
  return atoms_.find(std::hash<std::string_view>()(name), [&](const Atom& atom) {
    return atom.kind == Atom::Kind::Symbol && atom.identity == 0 && atom.name == name;
  });
}

bool Algebra::has_name(std::string_view name) const {
  return find_symbol(name) != nullptr || foreign_names_.contains(name);
}

std::string_view Algebra::unused_name() {
  std::string name;
  do {
    name = fmt::format("_{}", next_name_++);
  } while (has_name(name));
  return arena_.copy(name);
}

const Expr* Algebra::add_symbol(Atom symbol) {
  symbol.summary.size = static_cast<std::uint32_t>(1 + symbol.name.size() / kNameBytesPerTerm);
  symbol.summary.symbols = std::uint64_t{1} << (next_id_ / 2 % 64);
  return symbol.summary.size <= max_size_ ? adopt(symbol) : nullptr;
}

const Expr* Algebra::symbol(std::string_view name) {
  if (name.size() / kNameBytesPerTerm >= max_size_) return nullptr;
  if (const Atom* found = find_symbol(name)) return found->self;
  const Expr* made = add_symbol(
      {.hash = std::hash<std::string_view>()(name), .name = arena_.copy(name), .range = kAnySize});
  if (auto namesake = foreign_names_.extract(name)) {
    namesake.key() = namesake.mapped()->name = unused_name();
    foreign_names_.insert(std::move(namesake));
  }
  return made;
}

const Expr* Algebra::invent(Interval range, Atom::Source source) {
  return add_symbol(
      {.source = source,
       .name = unused_name(),
       .range = range,
       .summary = {.newest_invented = next_id_},
       .identity = invented_.empty() ? first_identity() : invented_.back()->identity + 1});
}

const Expr* Algebra::identified(std::uint64_t identity, std::string_view name) {
  const bool is_signed = (identity & kMayBeNegative) != 0;
  const std::uint64_t place =
      invented_.empty() ? 0 : (identity & ~kMayBeNegative) - invented_.front()->identity;
  if (place < invented_.size()) return invented_[place]->self;
  if (const auto found = foreign_.find(identity); found != foreign_.end())
    return found->second->self;
  // Once this algebra has named symbols of its own, a name such as `_0` may be one of them.
  const bool is_taken = has_name(name) || (next_name_ != 0 && name.starts_with('_'));
  const Expr* made = add_symbol({.hash = identity,
                                 .name = is_taken ? unused_name() : arena_.copy(name),
                                 .range = {is_signed ? -kLargestSize : 0, kLargestSize},
                                 .identity = identity});
  if (made != nullptr) foreign_names_[made->as_atom()->name] = foreign_[identity] = made->as_atom();
  return made;
}

}  // namespace dimly::detail
