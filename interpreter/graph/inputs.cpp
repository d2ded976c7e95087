#include "interpreter/graph/inputs.hpp"

#include <fmt/format.h>

#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

[[noreturn]] void fail_unknown(std::string_view what, std::string_view name,
                               const std::vector<std::string_view>& known) {
  constexpr std::size_t kMostListed = 12;
  std::string hint = suggestion(name, known);
  if (hint.empty() && !known.empty() && known.size() <= kMostListed) {
    hint = fmt::format("; it has {}", fmt::join(known, ", "));
  }
  fail_graph(Error::Kind::Usage, fmt::format("the graph has no {} '{}'{}", what, name, hint));
}

Type declared_type(const Program& program, const Program::Value& input, bool use_defaults) {
  if (input.constant != kNoId && use_defaults) return program.types[input.constant];
  Type type = input.declared == kNoId ? Type() : program.types[input.declared];
  if (input.constant != kNoId && type.dtype == ScalarType::Undefined)
    type.dtype = program.types[input.constant].dtype;
  return type;
}

void override_types(const Program& program, const GraphOptions& options, Inputs& inputs) {
  if (options.inputs.empty()) return;
  std::vector<std::string_view> names;
  for (const ValueId input : program.main().inputs) names.push_back(program.values[input].name);
  for (const auto& [name, type] : options.inputs) {
    const auto at = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (at == names.size()) fail_unknown("input", name, names);
    const Type declared = std::exchange(inputs.types[at], type);
    if (type.dtype == ScalarType::Undefined && type.kind == declared.kind)
      inputs.types[at].dtype = declared.dtype;
    inputs.changed[at] = inputs.overridden = true;
  }
}

/// Such as `input_ids_dim0`: a plain identifier that no other size has.
Dim new_symbol(std::string_view input, std::string_view suffix, SymbolNames& taken) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::string stem = input.empty() || is_digit(input.front()) ? "input_" : "";
  for (const char c : input) stem += is_letter(c) || is_digit(c) ? c : '_';
  stem += suffix;
  std::string name = stem;
  for (std::size_t count = taken.size(); !taken.insert(name).second; ++count)
    name = fmt::format("{}_{}", stem, count);
  return Dim::symbol(name);
}

/// The items of a sequence may differ in size, so only its length gets a name.
void name_anonymous_sizes(std::string_view input, Type& type, SymbolNames& taken) {
  if (type.kind == Type::Kind::Sequence && type.length.is_unknown())
    type.length = new_symbol(input, "_length", taken);
  for (std::size_t axis = 0; axis < type.dims.size(); ++axis) {
    if (type.dims[axis].is_unknown())
      type.dims[axis] = new_symbol(input, fmt::format("_dim{}", axis), taken);
  }
}

void bind_sizes(Inputs& inputs) {
  if (inputs.sizes.empty()) return;
  for (const auto& [name, size] : inputs.sizes) {
    if (!inputs.symbols.contains(name))
      fail_unknown("size", name, {inputs.symbols.begin(), inputs.symbols.end()});
    if (size < 0)
      fail_graph(Error::Kind::Usage, fmt::format("the size '{}' cannot be {}", name, size));
  }
  for (std::size_t at = 0; at < inputs.types.size(); ++at) {
    Type bound = inputs.types[at].at(inputs.sizes);
    if (bound != inputs.types[at]) inputs.changed[at] = true;
    inputs.types[at] = std::move(bound);
  }
}

}  // namespace

Inputs prepare_inputs(const Program& program, const GraphOptions& options) {
  const std::vector<ValueId>& ids = program.main().inputs;
  Inputs inputs{{}, std::vector<bool>(ids.size()), {}, options.sizes};
  for (const ValueId id : ids)
    inputs.types.push_back(declared_type(program, program.values[id], options.use_defaults));
  override_types(program, options, inputs);
  for (const Type& type : inputs.types) collect_symbols(type, inputs.symbols);
  for (std::size_t at = 0; at < ids.size(); ++at) {
    name_anonymous_sizes(program.values[ids[at]].name, inputs.types[at], inputs.symbols);
  }
  bind_sizes(inputs);
  return inputs;
}

void collect_symbols(const Type& type, SymbolNames& symbols) {
  const auto add = [&](const Dim& dim) {
    if (!dim.is_symbolic()) return;
    for (std::string& name : dim.symbols()) symbols.insert(std::move(name));
  };
  std::ranges::for_each(type.dims, add);
  add(type.length);
  for (const Type& inner : type.inner) collect_symbols(inner, symbols);
  if (!type.contents) return;
  for (const Element& element : type.contents->elements) {
    if (const auto* dim = std::get_if<Dim>(&element)) add(*dim);
  }
}

bool mentions_only(const Dim& dim, const SymbolNames& symbols) {
  return std::ranges::all_of(dim.symbols(),
                             [&](const std::string& name) { return symbols.contains(name); });
}

}  // namespace dimly::detail
