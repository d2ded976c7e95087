// Linked into a second copy of the command line, this writes all that the algebra and the facts
// conclude to the file that DIMLY_AUDIT_LOG names. claims.py describes the format.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

/// A Python expression. It is written from the data alone, so that no fault of the printer can
/// hide one of the algebra.
struct Text {
  std::string code;
  std::vector<const Atom*> symbols = {};

  void append(std::string_view more) { code += more; }
  void append(const Text& more) {
    code += more.code;
    for (const Atom* symbol : more.symbols) {
      if (std::ranges::find(symbols, symbol) == symbols.end()) symbols.push_back(symbol);
    }
  }
};

template <typename... Parts>
Text text_from(const Parts&... parts) {
  Text text;
  (text.append(parts), ...);
  return text;
}

Text within(const Text& value, Interval range) {
  if (range == Interval{}) return {"True"};
  return text_from(range.has_low() ? fmt::format("{} <= ", range.low) : "", value,
                   range.has_high() ? fmt::format(" <= {}", range.high) : "");
}

/// Comparing anything with itself says that it does not divide by zero.
Text defined(const Text& value) { return text_from("(", value, ") == (", value, ")"); }

/// The texts of one algebra's expressions.
class Writer {
 public:
  const Text& operator()(const Expr& expr) {
    const auto found = exprs_.find(&expr);
    return found != exprs_.end() ? found->second : exprs_[&expr] = sum(expr);
  }

  Text operator()(const Condition& condition) {
    constexpr std::array kSigns = {" >= 0", " == 0", " != 0", ") and (", ") or ("};
    const char* sign = kSigns[static_cast<std::size_t>(condition.kind)];
    if (condition.expr != nullptr) return text_from((*this)(*condition.expr), sign);
    return text_from("(", (*this)(*condition.left), sign, (*this)(*condition.right), ")");
  }

  Text operator()(const Facts::Change& change) {
    if (change.condition != nullptr) return (*this)(*change.condition);
    const Text& subject = (*this)(*change.subject);
    if (change.kind == Facts::Change::Kind::Range) return within(subject, change.after);
    if (change.kind == Facts::Change::Kind::NonZero) return text_from(subject, " != 0");
    return text_from(subject, " == ", (*this)(*change.replacement));
  }

 private:
  Text sum(const Expr& expr) {
    if (const Atom* atom = expr.as_atom()) return operation(*atom);
    Text text{"("};
    for (const auto& [coefficient, atom] : expr.terms) {
      text.append(text_from(coefficient == 1 ? "" : fmt::format("{}*", coefficient),
                            (*this)(*atom->self), " + "));
    }
    return text_from(text, fmt::format("{})", expr.constant));
  }

  Text operation(const Atom& atom) {
    constexpr std::array kOpenings = {"", "(", "(", "(", "min(", "max("};
    constexpr std::array kSeparators = {"", "*", "//", "%", ", ", ", "};
    if (atom.operands.empty()) return {fmt::format("x{}", atom.id), {&atom}};
    const auto kind = static_cast<std::size_t>(atom.kind);
    Text text = text_from(kOpenings[kind], (*this)(*atom.operands[0]));
    for (const Expr* operand : atom.operands.subspan(1)) {
      text.append(text_from(kSeparators[kind], (*this)(*operand)));
    }
    return text_from(text, ")");
  }

  std::unordered_map<const Expr*, Text> exprs_;
};

/// Numbers each statement, and writes it and each claim once.
class Log {
 public:
  explicit Log(const char* path) : file_(path) { file_.exceptions(std::ios::failbit); }

  std::size_t number_of(const std::string& code) {
    const auto [entry, is_new] = numbers_.try_emplace(code, numbers_.size());
    if (is_new) file_ << '=' << code << '\n';
    return entry->second;
  }

  void claim(std::string_view kind, const std::vector<std::size_t>& statements) {
    const auto [line, is_new] =
        claims_.insert(fmt::format("{} {}", kind, fmt::join(statements, " ")));
    if (is_new) file_ << *line << '\n';
  }

 private:
  std::ofstream file_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::unordered_set<std::string> claims_;
};

/// The claims about one algebra's expressions.
class Ledger {
 public:
  explicit Ledger(Log& log) : log_(log) {}

  /// Says that `goal` follows from `given` and the facts.
  void claim(std::string_view kind, const Text& goal, const Text& given, Witness::Changes facts) {
    std::vector<const Atom*> symbols = text_from(goal, given).symbols;
    if (symbols.empty()) return;
    std::vector<std::size_t> statements = {log_.number_of(goal.code), log_.number_of(given.code)};
    add_related(facts, symbols, statements);
    for (const Atom* symbol : symbols) {
      statements.push_back(log_.number_of(within(write(*symbol->self), symbol->range).code));
    }
    log_.claim(kind, statements);
  }

  /// Whether this is the first time that the claim is made of these very facts.
  bool is_news(const Facts& facts, const Text& goal) {
    return asked_.emplace(facts.state(), log_.number_of(goal.code)).second;
  }

  Writer write;

 private:
  struct Fact {
    std::size_t number;
    std::vector<const Atom*> symbols;
  };

  const Fact& fact_of(const Facts::Change& change) {
    const FactKey key(change.subject, change.replacement, change.condition, change.kind,
                      change.after.low, change.after.high);
    const auto [entry, is_new] = facts_.try_emplace(key);
    if (is_new) {
      Text text = write(change);
      entry->second = {log_.number_of(text.code), std::move(text.symbols)};
    }
    return entry->second;
  }

  /// Adds the facts that a chain of shared symbols leads to. No proof can use the others, and
  /// without them far more claims are alike.
  void add_related(Witness::Changes changes, std::vector<const Atom*>& symbols,
                   std::vector<std::size_t>& statements) {
    std::vector<const Fact*> left;
    for (const Facts::Change& change : changes) left.push_back(&fact_of(change));
    for (std::size_t at = 0; at < symbols.size(); ++at) {
      std::erase_if(left, [&](const Fact* fact) {
        if (std::ranges::find(fact->symbols, symbols[at]) == fact->symbols.end()) return false;
        statements.push_back(fact->number);
        for (const Atom* symbol : fact->symbols) {
          if (std::ranges::find(symbols, symbol) == symbols.end()) symbols.push_back(symbol);
        }
        return true;
      });
    }
  }

  using FactKey = std::tuple<const Expr*, const Expr*, const Condition*, Facts::Change::Kind,
                             std::int64_t, std::int64_t>;

  Log& log_;
  std::map<FactKey, Fact> facts_;
  std::set<std::pair<std::uint64_t, std::size_t>> asked_;
};

class ClaimLog final : public Witness {
 public:
  explicit ClaimLog(const char* path) : log_(path) { witness = this; }
  ClaimLog(const ClaimLog&) = delete;
  ClaimLog& operator=(const ClaimLog&) = delete;
  ~ClaimLog() override { witness = nullptr; }

  void restarted(const Algebra& algebra) override {
    const std::scoped_lock lock(mutex_);
    ledgers_.erase(&algebra);
  }

  void computed(const Algebra& algebra, Operation operation, const Expr& a, const Expr& b,
                const Expr& result) override {
    constexpr std::array kOpenings = {"(", "(", "(", "(", "(", "min(", "max("};
    constexpr std::array kSeparators = {" + ", " - ", "*", "//", "%", ", ", ", "};
    if (a.is_constant() && b.is_constant()) return;
    const std::scoped_lock lock(mutex_);
    Ledger& ledger = ledger_of(algebra);
    const auto at = static_cast<std::size_t>(operation);
    const Text written =
        text_from(kOpenings[at], ledger.write(a), kSeparators[at], ledger.write(b), ")");
    ledger.claim("form", text_from(written, " == ", ledger.write(result)), defined(written), {});
  }

  void simplified(const Facts& facts, const Expr& expr, const Expr& simple) override {
    if (&expr == &simple) return;
    const std::scoped_lock lock(mutex_);
    Writer& write = ledger_of(facts.algebra()).write;
    conclude("simplification", facts, text_from(write(expr), " == ", write(simple)), write(expr));
  }

  void compared(const Facts& facts, const Expr& a, const Expr& b, bool equal) override {
    if (&a == &b) return;
    const std::scoped_lock lock(mutex_);
    Writer& write = ledger_of(facts.algebra()).write;
    const Text text = text_from(write(a), equal ? " == " : " >= ", write(b));
    conclude("comparison", facts, text, text);
  }

  void bounded(const Facts& facts, const Expr& expr, Interval range) override {
    if (range == Interval{}) return;
    const std::scoped_lock lock(mutex_);
    const Text& value = ledger_of(facts.algebra()).write(expr);
    conclude("range", facts, within(value, range), value);
  }

  void decided(const Facts& facts, const Condition& condition, bool truth) override {
    const std::scoped_lock lock(mutex_);
    const Text text = ledger_of(facts.algebra()).write(condition);
    conclude("comparison", facts, truth ? text : text_from("not (", text, ")"), text);
  }

  void learned(const Facts& facts, Facts::Mark start, const Condition& condition,
               bool is_possible) override {
    const std::scoped_lock lock(mutex_);
    Ledger& ledger = ledger_of(facts.algebra());
    if (is_possible) return derive(facts, start, ledger.write(condition));
    ledger.claim("fact", {"False"}, ledger.write(condition), facts.trail().first(start));
  }

  void joined(const Facts& facts, Facts::Mark start, Changes way) override {
    if (facts.mark() == start) return;
    const std::scoped_lock lock(mutex_);
    Text taken{"True"};
    for (const Facts::Change& change : way) {
      taken.append(text_from(" and (", ledger_of(facts.algebra()).write(change), ")"));
    }
    derive(facts, start, taken);
  }

 private:
  Ledger& ledger_of(const Algebra& algebra) {
    return ledgers_.try_emplace(&algebra, log_).first->second;
  }

  void conclude(std::string_view kind, const Facts& facts, const Text& goal, const Text& subject) {
    Ledger& ledger = ledger_of(facts.algebra());
    if (ledger.is_news(facts, goal)) ledger.claim(kind, goal, defined(subject), facts.trail());
  }

  void derive(const Facts& facts, Facts::Mark start, const Text& given) {
    Ledger& ledger = ledger_of(facts.algebra());
    for (const Facts::Change& change : facts.trail().subspan(start)) {
      ledger.claim("fact", ledger.write(change), given, facts.trail().first(start));
    }
  }

  std::mutex mutex_;
  Log log_;
  std::unordered_map<const Algebra*, Ledger> ledgers_;
};

const char* const kLogPath = std::getenv("DIMLY_AUDIT_LOG");
const auto kClaimLog = kLogPath != nullptr ? std::make_unique<ClaimLog>(kLogPath) : nullptr;

}  // namespace
}  // namespace dimly::detail
