#include "interpreter/symbolic/question.hpp"

#include "interpreter/symbolic/sampler.hpp"

namespace dimly::detail {

// NOLINTNEXTLINE(*-member-init)
Question::Question(const Expr& expr, const Facts* facts)
    : expr_(expr), has_facts_(facts != nullptr && facts->may_concern(expr)) {
  add_unknowns(expr, true);
  if (!has_facts_) return;
  for (const Unknown& each : std::span(unknowns_).first(unknown_count_)) {
    add_relations(*facts, *each.symbol);
  }
  std::sort(relations_.data(), relations_.data() + relation_count_, std::greater());
}

void Question::add_unknowns(const Expr& expr, bool raises) {
  for (const Term& term : expr.terms) {
    const Atom& atom = *term.atom;
    const bool own = raises == (term.coefficient > 0);
    if (atom.operands.empty() && unknown_count_ < unknowns_.size() && find(atom) == nullptr) {
      unknowns_[unknown_count_++] = {&atom, own};
    }
    for (const Expr* const& operand : atom.operands) {
      const bool is_divisor = atom.kind == Atom::Kind::Div && &operand != atom.operands.data();
      add_unknowns(*operand, own != is_divisor);
    }
  }
}

const Question::Unknown* Question::find(const Atom& symbol) const {
  for (std::size_t at = 0; at < unknown_count_; ++at) {
    if (unknowns_[at].symbol == &symbol) return &unknowns_[at];
  }
  return nullptr;
}

/// A stranger is a symbol that the question does not mention.
bool Question::has_stranger(const Expr& expr) const {
  bool found = (expr.summary.symbols & ~expr_.summary.symbols) != 0;
  if (!found) for_each_symbol(expr, [&](const Atom& symbol) { found |= find(symbol) == nullptr; });
  return found;
}

/// A relation with an invented symbol bounds that symbol, and says next to nothing of older ones.
bool Question::is_about(const Expr& key) const {
  const std::uint32_t newest = key.summary.newest_invented;
  const auto is_newest = [&](const Unknown& each) { return each.symbol->id == newest; };
  return newest == 0 || std::ranges::any_of(std::span(unknowns_).first(unknown_count_), is_newest);
}

void Question::add_relation(const Facts::Change* relation) {
  if (relation_count_ == relations_.size() || std::ranges::count(relations(), relation) != 0)
    return;
  relations_[relation_count_++] = relation;
}

void Question::add_relations(const Facts& facts, const Atom& symbol) {
  std::array<const Facts::Change*, kMostPartners> with_strangers = {};
  std::size_t count = 0;
  facts.for_each_about(symbol, [&](const Facts::Change& change) {
    if (change.kind != Facts::Change::Kind::Range || !is_about(*change.subject)) return true;
    if (!has_stranger(*change.subject)) return add_relation(&change), true;
    if (count < with_strangers.size()) with_strangers[count] = &change;
    return ++count <= 2 * with_strangers.size();
  });
  if (count > with_strangers.size()) return;
  for (std::size_t at = 0; at < count; ++at) add_relation(with_strangers[at]);
}

Interval Question::range_of(const Atom& symbol) const {
  return has_facts_ ? symbol.range.meet(symbol.self->notes.range) : symbol.range;
}

/// Each symbol lies so far above the least value that it has, or else above 0. The distances are
/// primes, so that no division comes out even.
std::optional<std::int64_t> Question::sample(std::size_t point) const {
  constexpr std::int64_t kLarge = 1009;
  constexpr std::int64_t kVeryLarge = 2'147'483'647;
  constexpr std::array<std::int64_t, kPoints> kDistances = {0, kLarge, 1, kVeryLarge};
  const std::int64_t if_raises = kDistances[point];
  const std::int64_t if_lowers = kDistances[point ^ 1U];
  Sampler value_of([&](const Atom& symbol) {
    const Unknown* unknown = find(symbol);
    const Interval range = range_of(symbol);
    const std::int64_t above = unknown == nullptr || unknown->raises ? if_raises : if_lowers;
    return std::min(saturate(Wide{range.low > -kHugeSize ? range.low : 0} + above), range.high);
  });
  const auto is_met = [&](const Facts::Change* relation) {
    const std::optional<std::int64_t> value = value_of(*relation->subject);
    return value && relation->after.low <= *value && *value <= relation->after.high;
  };
  return std::ranges::all_of(relations(), is_met) ? value_of(expr_) : std::nullopt;
}

}  // namespace dimly::detail
