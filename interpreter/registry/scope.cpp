// A scope keeps its facts as trees, outside any algebra. Each call starts an empty algebra, learns
// the facts that bear on its symbols, and files what is new once it has succeeded. So a failure has
// nothing to undo, and nothing piles up. Overlooking a fact costs only sharpness.
#include <fmt/format.h>

#include <dimly/scope.hpp>
#include <set>

#include "interpreter/notation/expressions.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/saving.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/symbolic/printing.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly {
namespace detail {

/// Within a scope one name is one size, so text and `symbols` together say all.
struct ScopeState {
  using FactId = std::size_t;
  using Names = std::vector<std::string>;

  struct Symbol {
    std::uint64_t identity = 0;
    /// Of two symbols that are equal, the older one stands for both.
    std::size_t age = 0;
    std::set<FactId> facts = {};
  };
  struct Fact {
    std::string text;
    Expression tree;
    /// The symbols whose use brings it into play.
    Names keys = {};
  };

  void add_symbol(const std::string& name, std::uint64_t identity) {
    symbols.try_emplace(name, Symbol{identity, symbols.size()});
    if (identity != 0) names.try_emplace(identity, name);
  }

  void file(FactId id, Names keys) {
    for (const std::string& name : facts.at(id).keys) symbols[name].facts.erase(id);
    for (const std::string& name : keys) symbols[name].facts.insert(id);
    facts.at(id).keys = std::move(keys);
  }

  void add_fact(std::string text, Expression tree, Names keys) {
    facts.emplace(next_fact, Fact{std::move(text), std::move(tree)});
    file(next_fact++, std::move(keys));
  }

  /// Those that facts or assumptions mention, and all invented ones.
  std::map<std::string, Symbol, std::less<>> symbols;
  std::map<std::uint64_t, std::string> names;
  std::map<FactId, Fact> facts;
  FactId next_fact = 0;
  std::vector<Fact> assumptions;
};

struct ScopeAccess {
  static ScopeState& state(dimly::Scope& scope) { return *scope.state_; }
  static const ScopeState& state(const dimly::Scope& scope) { return *scope.state_; }
};

namespace {

using Lines = std::vector<std::string>;

Lines names_in_tree(const Expression& tree) {
  std::set<std::string> names;
  visit_symbols(tree, [&](const std::string& name, std::uint64_t) { names.insert(name); });
  return {names.begin(), names.end()};
}

/// One call's view of a scope: its symbols and the facts about them, in an evaluator.
class ScopeCall {
 public:
  ScopeCall(const ScopeState& state, Evaluator& evaluator)
      : state_(state), evaluator_(evaluator), algebra_(evaluator.algebra) {}

  /// Notes the symbols in something that the call is given.
  template <typename Subject>
  void meet(const Subject& subject) {
    visit_symbols(subject, [&](auto& name, std::uint64_t identity) { meet(name, identity); });
  }

  /// Follows all the `meet`s. False after a failure.
  bool enter() {
    if (!impostor_.empty()) return refuse_impostor();
    gather_facts();
    std::ranges::stable_sort(symbols_, {}, [&](const Met& symbol) {
      const auto known = state_.symbols.find(symbol.name);
      const bool is_known =
          known != state_.symbols.end() && known->second.identity == symbol.identity;
      return std::pair(symbol.identity != 0, is_known ? known->second.age : SIZE_MAX);
    });
    for (Met& symbol : symbols_) introduce(symbol);
    for (const auto id : loaded_) take(to_condition(state_.facts.at(id).tree, algebra_));
    const Facts::Mark before = evaluator_.facts.mark();
    if (broken_alternative() != nullptr) evaluator_.facts.undo(before);
    start_ = evaluator_.facts.mark();
    evaluator_.refill();
    return true;
  }

  /// False after a failure. The prover drops an `or` until other facts settle one of its sides, so
  /// what the call has learned may contradict one unnoticed.
  bool is_consistent() {
    const ScopeState::Fact* broken =
        evaluator_.facts.mark() != start_ ? broken_alternative() : nullptr;
    if (broken != nullptr)
      evaluator_.reject("An earlier requirement cannot hold: {}", broken->text);
    return broken == nullptr;
  }

  /// Names the sizes that the rule invented, first those of its outputs.
  void name_invented(Value outputs) {
    std::set<std::uint64_t> shown;
    for (const Value output : outputs.items()) {
      visit_symbols(export_type(output), [&](auto&, auto identity) { shown.insert(identity); });
    }
    for (const bool is_shown : {true, false}) {
      for (const Atom* symbol : algebra_.invented_symbols()) {
        if (shown.contains(identity_of(*symbol)) != is_shown) continue;
        const std::string name = unused_name();
        algebra_.rename(*symbol, name);
        identities_[name] = identity_of(*symbol);
        if (is_shown) symbols_.push_back({name, identity_of(*symbol)});
        if (is_shown) invented_.emplace(name, symbol);
      }
    }
  }

  /// Files what was learned since `enter`, and gives the new facts.
  Lines leave(ScopeState& state) {
    const Lines bounds = bounds_of_invented();
    Lines added = has_learned() ? restate(state) : Lines();
    for (const std::string& line : bounds) {
      if (define(state, line)) added.push_back(line);
    }
    for (const auto& [name, identity] : symbols_) {
      if (identity != 0) state.add_symbol(name, identity);
    }
    return added;
  }

  void assume(ScopeState& state, const std::string& line) const {
    if (std::ranges::count(state.assumptions, line, &ScopeState::Fact::text) != 0) return;
    state.assumptions.push_back({line, read_printed(line, identities_)});
    adopt_symbols(state, state.assumptions.back().tree);
  }

  const Identities& identities() const { return identities_; }

 private:
  struct Met {
    std::string name;
    std::uint64_t identity;
  };

  void meet(const std::string& name, std::uint64_t identity) {
    if (!met_.emplace(identity == 0 ? name : "", identity).second) return;
    const auto renamed = state_.names.find(identity);
    symbols_.push_back({renamed != state_.names.end() ? renamed->second : name, identity});
    const auto known = state_.symbols.find(symbols_.back().name);
    if (known == state_.symbols.end()) return;
    if (known->second.identity == identity) {
      pending_.push_back(&known->second);
    } else if (identity == 0) {
      impostor_ = name;
    }
  }

  bool refuse_impostor() {
    evaluator_.reject(
        "'{}' is the name of a size that this scope invented. Text cannot stand for it; pass the "
        "size or its type as it was given",
        impostor_);
    evaluator_.failure.kind = Error::Kind::Usage;
    return false;
  }

  void gather_facts() {
    while (!pending_.empty()) {
      const ScopeState::Symbol& symbol = *pending_.back();
      pending_.pop_back();
      for (const auto id : symbol.facts) {
        if (loaded_.insert(id).second) meet(state_.facts.at(id).tree);
      }
    }
  }

  bool is_taken(const std::string& name) const {
    return state_.symbols.contains(name) || algebra_.has_name(name);
  }

  std::string unused_name() {
    std::string name;
    do {
      name = fmt::format("_{}", next_name_++);
    } while (is_taken(name));
    return name;
  }

  /// A size from outside the scope keeps its name unless that is taken.
  void introduce(Met& symbol) {
    if (symbol.identity == 0) {
      algebra_.symbol(symbol.name);
      return;
    }
    const bool is_new = !state_.names.contains(symbol.identity);
    if (is_new && is_taken(symbol.name)) symbol.name = unused_name();
    algebra_.identified(symbol.identity, symbol.name);
    identities_[symbol.name] = symbol.identity;
  }

  void learn(const Condition* fact) {
    const Facts::Mark before = evaluator_.facts.mark();
    if (!evaluator_.facts.learn(fact)) evaluator_.facts.undo(before);
  }

  /// As a requirement, an old fact is worded together with the new ones.
  void take(const Condition* fact) {
    evaluator_.facts.require(fact);
    learn(fact);
  }

  const ScopeState::Fact* broken_alternative() {
    for (const auto id : loaded_) {
      const ScopeState::Fact& fact = state_.facts.at(id);
      if (fact.tree.kind != Expression::Kind::Or) continue;
      if (!evaluator_.facts.learn(to_condition(fact.tree, algebra_))) return &fact;
    }
    return nullptr;
  }

  static bool concerns_invented(const Facts::Change& change) {
    return change.subject != nullptr && change.subject->summary.newest_invented != 0;
  }

  bool has_learned() const {
    return !std::ranges::all_of(evaluator_.facts.trail().subspan(start_), concerns_invented);
  }

  /// `Facts::constraints` leaves these out.
  Lines bounds_of_invented() {
    Lines lines;
    const auto add = [&](Condition::Kind kind, const Expr* expr) {
      if (const Condition* bound = algebra_.condition(kind, expr)) lines.push_back(to_text(*bound));
    };
    const auto add_range = [&](const Expr* expr, Interval range, std::int64_t least) {
      using enum Condition::Kind;
      if (range.low > least) add(AtLeastZero, algebra_.shift(expr, -Wide{range.low}));
      if (range.high < kLargestSize) add(AtLeastZero, algebra_.scale(expr, -1, range.high));
    };
    for (const auto& [name, symbol] : invented_) {
      add_range(symbol->self, symbol->range, symbol->range.low < 0 ? -kLargestSize : 0);
    }
    for (const Facts::Change& change : evaluator_.facts.trail().subspan(start_)) {
      if (!concerns_invented(change)) continue;
      if (change.kind == Facts::Change::Kind::NonZero)
        add(Condition::Kind::NonZero, change.subject);
      if (change.kind == Facts::Change::Kind::Range &&
          change.after == change.subject->notes.range) {
        add_range(change.subject, change.after, -kLargestSize);
      }
    }
    return lines;
  }

  /// In the order in which the algebra has them, so that later calls agree on their ages.
  void adopt_symbols(ScopeState& state, const Expression& tree) const {
    const Lines names = names_in_tree(tree);
    for (const auto& [name, identity] : symbols_) {
      if (std::ranges::binary_search(names, name)) state.add_symbol(name, identity);
    }
    visit_symbols(tree, [&](auto& name, auto identity) { state.add_symbol(name, identity); });
  }

  /// A bound such as `_0 <= n` says nothing of `n`, so only calls with `_0` need it. One on a size
  /// that no output shows is of no use.
  bool define(ScopeState& state, const std::string& line) const {
    Expression tree = read_printed(line, identities_);
    Lines keys;
    for (const std::string& name : names_in_tree(tree)) {
      if (std::ranges::count(symbols_, name, &Met::name) == 0) return false;
      if (invented_.contains(name)) keys.push_back(name);
    }
    if (keys.empty()) return false;
    adopt_symbols(state, tree);
    state.add_fact(line, std::move(tree), std::move(keys));
    return true;
  }

  bool is_proved(const Condition* condition) {
    return evaluator_.facts.decide(condition) == Truth::True;
  }

  /// Words the facts in play anew. An old one goes only if the new ones prove it.
  Lines restate(ScopeState& state) {
    Lines lines = evaluator_.facts.constraints();
    evaluator_.facts.undo(0);
    for (const Expression& tree : read_printed(lines, identities_)) {
      learn(to_condition(tree, algebra_));
    }
    for (const auto id : loaded_) {
      const ScopeState::Fact& old = state.facts.at(id);
      const bool stays =
          std::erase(lines, old.text) != 0 || !is_proved(to_condition(old.tree, algebra_));
      state.file(id, stays ? names_in_tree(old.tree) : Lines());
      if (!stays) state.facts.erase(id);
    }
    for (const std::string& line : lines) {
      const Expression tree = read_printed(line, identities_);
      adopt_symbols(state, tree);
      state.add_fact(line, tree, names_in_tree(tree));
    }
    return lines;
  }

  const ScopeState& state_;
  Evaluator& evaluator_;
  Algebra& algebra_;
  /// A named symbol by its name, and an invented one by its identity.
  std::set<std::pair<std::string, std::uint64_t>> met_;
  std::vector<Met> symbols_;
  std::vector<const ScopeState::Symbol*> pending_;
  std::set<ScopeState::FactId> loaded_;
  Identities identities_;
  std::map<std::string, const Atom*> invented_;
  std::string impostor_;
  std::size_t next_name_ = state_.names.size();
  Facts::Mark start_ = 0;
};

}  // namespace

SavedScope save_scope(const dimly::Scope& scope) {
  const ScopeState& state = ScopeAccess::state(scope);
  SavedScope saved;
  auto& [symbols, facts, assumptions] = saved;
  symbols.resize(state.symbols.size());
  for (const auto& [name, symbol] : state.symbols) symbols[symbol.age] = {name, symbol.identity};
  for (const auto& [id, fact] : state.facts) facts.emplace_back(fact.text, fact.keys);
  assumptions = scope.assumptions();
  return saved;
}

dimly::Scope restore_scope(const SavedScope& saved) {
  dimly::Scope scope;
  ScopeState& state = ScopeAccess::state(scope);
  const auto& [symbols, facts, assumptions] = saved;
  const Identities identities(symbols.begin(), symbols.end());
  for (const auto& [name, identity] : symbols) state.add_symbol(name, identity);
  for (const auto& [text, keys] : facts) state.add_fact(text, read_printed(text, identities), keys);
  for (const std::string& text : assumptions) {
    state.assumptions.push_back({text, read_printed(text, identities)});
  }
  return scope;
}

}  // namespace detail

Scope::Scope() : state_(std::make_unique<detail::ScopeState>()) {}
Scope::Scope(const Scope& other) : state_(std::make_unique<detail::ScopeState>(*other.state_)) {}
Scope::~Scope() = default;

Scope& Scope::operator=(const Scope& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

void Scope::infer(const Op& op, std::span<const Type> inputs, Inference& result) {
  using detail::OpAccess;
  const detail::Binding& binding = OpAccess::binding(op);
  detail::Evaluator& evaluator = OpAccess::evaluator(result, *binding.limits);
  evaluator.reset(*binding.limits);
  detail::ScopeCall call(*state_, evaluator);
  for (const Type& input : inputs) call.meet(input);
  for (const auto& [slot, attribute] : binding.symbolic) call.meet(attribute);
  detail::Value outputs =
      call.enter() ? OpAccess::run(evaluator, binding, inputs) : detail::Value::failed();
  if (!outputs.is_failed() && !call.is_consistent()) outputs = detail::Value::failed();
  if (!outputs.is_failed() && evaluator.algebra.invented_count() != 0) call.name_invented(outputs);
  OpAccess::set_outputs(result, outputs);
  if (!result) return;
  std::vector<std::string> assumed;
  if (evaluator.facts.has_assumptions()) assumed = evaluator.facts.assumptions();
  std::vector<std::string> learned = call.leave(*state_);
  for (const std::string& line : assumed) call.assume(*state_, line);
  OpAccess::set_conditions(result, std::move(learned), std::move(assumed), call.identities());
}

Inference Scope::infer(const Op& op, std::span<const Type> inputs) {
  Inference result;
  infer(op, inputs, result);
  return result;
}

std::optional<Error> Scope::require(const Expression& condition) {
  detail::Evaluator evaluator{Limits()};
  detail::ScopeCall call(*state_, evaluator);
  call.meet(condition);
  if (!call.enter()) return evaluator.error();
  const detail::Condition* required = detail::to_condition(condition, evaluator.algebra);
  if (required == nullptr) {
    return Error{Error::Kind::Usage, fmt::format("'{}' is no condition on sizes, or is too large",
                                                 condition.to_string())};
  }
  const detail::Truth truth = evaluator.facts.decide(required);
  if (truth == detail::Truth::True) return std::nullopt;
  evaluator.facts.require(required);
  if (truth == detail::Truth::False || !evaluator.facts.learn(required) || !call.is_consistent()) {
    return Error{Error::Kind::Rejected,
                 fmt::format("{} contradicts the facts of the scope", condition.to_string())};
  }
  call.leave(*state_);
  return std::nullopt;
}

Result<Type> Scope::simplified(const Type& type) const {
  detail::Evaluator evaluator{Limits()};
  detail::ScopeCall call(*state_, evaluator);
  call.meet(type);
  if (!call.enter()) return evaluator.error();
  const detail::Value value = detail::simplified(evaluator, detail::import_type(evaluator, type));
  if (value.is_failed()) return evaluator.error();
  return detail::export_type(value);
}

std::vector<std::string> Scope::facts() const {
  std::vector<std::string> lines;
  lines.reserve(state_->facts.size());
  for (const auto& [id, fact] : state_->facts) lines.push_back(fact.text);
  return lines;
}

std::vector<std::string> Scope::assumptions() const {
  std::vector<std::string> lines(state_->assumptions.size());
  std::ranges::transform(state_->assumptions, lines.begin(), &detail::ScopeState::Fact::text);
  return lines;
}

std::vector<Expression> fact_trees(const Scope& scope) {
  const auto& facts = detail::ScopeAccess::state(scope).facts;
  std::vector<Expression> trees;
  trees.reserve(facts.size());
  for (const auto& [id, fact] : facts) trees.push_back(fact.tree);
  return trees;
}

std::vector<Expression> assumption_trees(const Scope& scope) {
  const auto& assumptions = detail::ScopeAccess::state(scope).assumptions;
  std::vector<Expression> trees(assumptions.size());
  std::ranges::transform(assumptions, trees.begin(), &detail::ScopeState::Fact::tree);
  return trees;
}

}  // namespace dimly
