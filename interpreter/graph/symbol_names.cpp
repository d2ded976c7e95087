#include <fmt/core.h>

#include <unordered_set>

#include "interpreter/graph/conclusions.hpp"

namespace dimly::detail {
namespace {

class SymbolNamer {
 public:
  SymbolNamer(Algebra& algebra, const Inputs& inputs) : algebra_(algebra), taken_(inputs.symbols) {}

  /// Keeps invented names clear of those in a type.
  void reserve(const Type& type) { collect_symbols(type, reserved_); }

  void adopt_names(Value type, const Type& declared) {
    if (!type.is(Value::Kind::Tensor)) return;
    const Value shape = type.tensor->shape;
    if (!shape.is_list() || shape.size != declared.dims.size()) return;
    for (std::size_t axis = 0; axis < shape.size; ++axis)
      adopt_name(shape.first[axis], declared.dims[axis]);
  }

  void operator()(const Atom& symbol) {
    if (!symbol.is_invented() || !named_.insert(&symbol).second) return;
    std::string name;
    do {
      name = fmt::format("_{}", count_++);
    } while (taken_.contains(name) || reserved_.contains(name) || algebra_.has_name(name));
    algebra_.rename(symbol, name);
  }

 private:
  void adopt_name(Value size, const Dim& declared) {
    const Atom* symbol = size.is(Value::Kind::Symbolic) ? size.expr->as_atom() : nullptr;
    if (symbol == nullptr || !symbol->is_invented() || named_.contains(symbol) ||
        !declared.is_symbolic())
      return;
    const std::string name = declared.symbols().front();
    // Expressions were held to their size limit with the short name.
    if (name.size() > 4 * kNameBytesPerTerm) return;
    if (declared != Dim::symbol(name) || !taken_.insert(name).second) return;
    named_.insert(symbol);
    algebra_.rename(*symbol, name);
  }

  Algebra& algebra_;
  SymbolNames taken_;
  SymbolNames reserved_;
  std::unordered_set<const Atom*> named_;
  std::size_t count_ = 0;
};

void give_final_names(Walker& walker, const Program& program, const Inputs& inputs) {
  Algebra& algebra = walker.evaluator.algebra;
  SymbolNamer namer(algebra, inputs);
  // Annotations survive only where inference fell short. Otherwise their names are free, and an
  // annotated model gets the same names again.
  const auto is_lost = [](const Atom* symbol) { return symbol->source == Atom::Source::Lost; };
  if (std::ranges::any_of(algebra.invented_symbols(), is_lost) || walker.log.has_failures()) {
    for (const Type& type : program.types) namer.reserve(type);
  }
  const auto adopt = [&](ValueId id) {
    const Program::Value& value = program.values[id];
    if (walker.values[id] == nullptr || value.declared == kNoId) return;
    namer.adopt_names(walker.values[id]->value, program.types[value.declared]);
  };
  // The names on the outputs are the ones that users know.
  std::ranges::for_each(program.main().outputs, adopt);
  for (ValueId id = 0; id < program.own_values; ++id) adopt(id);
  std::vector<bool> is_seen(walker.types.size());
  for (const bool in_main : {true, false}) {
    for (ValueId id = 0; id < program.own_values; ++id) {
      if (walker.values[id] == nullptr || (program.values[id].body == kMainBody) != in_main)
        continue;
      if (!is_seen[walker.values[id]->id]) for_each_symbol(walker.values[id]->value, namer);
      is_seen[walker.values[id]->id] = true;
    }
  }
  // The rest appear only in contents, assumptions and problems.
  for (const Atom* symbol : algebra.invented_symbols()) namer(*symbol);
}

}  // namespace

Renamings name_invented_symbols(Walker& walker, const Program& program, const Inputs& inputs) {
  const std::span<const Atom* const> symbols = walker.evaluator.algebra.invented_symbols();
  std::vector<std::string> before;
  for (const Atom* symbol : symbols) before.emplace_back(symbol->name);
  if (!symbols.empty()) give_final_names(walker, program, inputs);
  Renamings renamings;
  for (std::size_t at = 0; at < symbols.size(); ++at) {
    if (symbols[at]->name == before[at]) continue;
    renamings.emplace(std::move(before[at]), Dim::symbol(symbols[at]->name).to_string());
  }
  return renamings;
}

std::string with_final_names(std::string_view message, const Renamings& renamings) {
  // A name in quotes is a tensor's or a node's.
  const auto is_in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '\'';
  };
  std::string text;
  while (!message.empty()) {
    const auto end = std::max(std::ranges::find_if_not(message, is_in_word), message.begin() + 1);
    const std::string_view word(message.begin(), end);
    const auto renaming = renamings.find(word);
    text += renaming == renamings.end() ? word : renaming->second;
    message.remove_prefix(word.size());
  }
  return text;
}

}  // namespace dimly::detail
