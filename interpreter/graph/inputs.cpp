#include "interpreter/graph/inputs.hpp"

#include <fmt/format.h>

#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

[[noreturn]] void fail_unknown(std::string_view what, std::string_view name,
                               const std::vector<std::string_view>& known) {
  constexpr std::size_t kMostListed = 12;
  std::string hint = suggestion(name, known);
  if (hint.empty() && !known.empty() && known.size() <= kMostListed) {
    hint = fmt::format("; it has {}", separated(known, ", "));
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

/// The position of the input that has this other name, or the number of inputs.
std::size_t also_called(const Program& program, std::string_view name) {
  const std::vector<ValueId>& ids = program.main().inputs;
  const auto is_meant = [&](ValueId id) { return program.is_also_called(id, name); };
  return static_cast<std::size_t>(std::ranges::find_if(ids, is_meant) - ids.begin());
}

void override_types(const Program& program, const GraphOptions& options, Inputs& inputs) {
  if (options.inputs.empty()) return;
  std::vector<std::string_view> names;
  for (const ValueId input : program.main().inputs) names.push_back(program.values[input].name);
  for (const auto& [name, type] : options.inputs) {
    auto at = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (at == names.size()) at = also_called(program, name);
    if (at == names.size()) fail_unknown("input", name, names);
    const Type declared = std::exchange(inputs.types[at], type);
    if (type.dtype == ScalarType::Undefined && type.kind == declared.kind)
      inputs.types[at].dtype = declared.dtype;
    inputs.changed[at] = inputs.overridden = true;
  }
}

void assume_defaults(const Program& program, Inputs& inputs) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < inputs.types.size(); ++at) {
    const Program::Value& input = program.values[program.main().inputs[at]];
    if (input.constant == kNoId || inputs.changed[at]) continue;
    const Type& usual = program.types[input.constant];
    Type& type = inputs.types[at];
    if (!usual.contents || type != Type::tensor(usual.dtype, usual.dims)) continue;
    type = usual;
    names.push_back(input.name);
  }
  if (names.empty()) return;
  inputs.assumptions.push_back(
      fmt::format("these inputs keep their defaults: {}", separated(names, ", ")));
}

/// Such as `input_ids_dim0`: a plain identifier that no other size has.
std::string new_symbol(std::string_view input, std::string_view suffix, SymbolNames& taken) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::string stem = input.empty() || is_digit(input.front()) ? "input_" : "";
  for (const char c : input) stem += is_letter(c) || is_digit(c) ? c : '_';
  stem += suffix;
  std::string name = stem;
  for (std::size_t count = taken.size(); !taken.insert(name).second; ++count)
    name = fmt::format("{}_{}", stem, count);
  return name;
}

/// The items of a sequence may differ in size, so only its length gets a name.
void name_anonymous_sizes(std::string_view input, Type& type, Inputs& inputs) {
  const auto new_name = [&](std::string_view suffix) {
    return Dim::symbol(*inputs.unnamed.insert(new_symbol(input, suffix, inputs.symbols)).first);
  };
  if (type.kind == Type::Kind::Sequence && type.length.is_unknown())
    type.length = new_name("_length");
  for (std::size_t axis = 0; axis < type.dims.size(); ++axis) {
    if (type.dims[axis].is_unknown()) type.dims[axis] = new_name(fmt::format("_dim{}", axis));
  }
}

/// Gives whether there was any such size.
bool replace_size(Type& type, const Dim& old, const Dim& replacement) {
  bool replaced = false;
  for (Dim& dim : type.dims) {
    if (!dim.is_symbolic() || dim != old) continue;
    dim = replacement;
    replaced = true;
  }
  for (Type& inner : type.inner) replaced = replace_size(inner, old, replacement) || replaced;
  return replaced;
}

void list_expressions(const Program& program, Inputs& inputs) {
  std::map<std::string, InputExpression> by_print;
  for (std::size_t at = 0; at < inputs.types.size(); ++at) {
    for (const Dim& dim : inputs.types[at].dims) {
      if (!dim.is_symbolic() || is_symbol(dim)) continue;
      by_print.try_emplace(
          dim.to_string(),
          InputExpression{{}, dim, program.values[program.main().inputs[at]].name});
    }
  }
  if (by_print.empty()) return;
  for (const auto& [text, size] : program.spellings) {
    const auto found = by_print.find(size.to_string());
    if (found != by_print.end() && found->second.text.empty()) found->second.text = text;
  }
  for (auto& [print, expression] : by_print) {
    if (expression.text.empty()) expression.text = print;
    inputs.expressions.push_back(std::move(expression));
  }
}

void make_label(Inputs& inputs, InputExpression expression) {
  for (Type& type : inputs.types)
    replace_size(type, expression.meaning, Dim::symbol(expression.text));
  inputs.symbols.insert(expression.text);
  std::erase_if(inputs.expressions,
                [&](const auto& other) { return other.text == expression.text; });
  inputs.labels.push_back(std::move(expression));
}

void make_anonymous(Inputs& inputs, const std::string& name) {
  inputs.symbols.erase(name);
  for (std::size_t at = 0; at < inputs.types.size(); ++at) {
    if (!replace_size(inputs.types[at], Dim::symbol(name), {})) continue;
    inputs.changed[at] = inputs.overridden = true;
  }
  // It may still be part of an expression.
  for (const Type& type : inputs.types) collect_symbols(type, inputs.symbols);
}

void separate_sizes(const Program& program, const GraphOptions& options, Inputs& inputs) {
  const SymbolNames declared = options.distinct.empty() ? SymbolNames() : inputs.symbols;
  for (const std::string& name : options.distinct) {
    if (declared.contains(name)) {
      make_anonymous(inputs, name);
    } else if (const InputExpression* expression = inputs.find_expression(program, name)) {
      make_label(inputs, *expression);
    } else if (!inputs.symbols.contains(name)) {
      fail_unknown("size", name, {declared.begin(), declared.end()});
    }
  }
}

/// Whether the name ends in `stem` and a number.
bool ends_in_number_after(std::string_view name, std::string_view stem) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  return digits < name.size() && name.substr(0, digits).ends_with(stem);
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
  if (options.assume && options.assume_defaults) assume_defaults(program, inputs);
  for (const Type& type : inputs.types) collect_symbols(type, inputs.symbols);
  list_expressions(program, inputs);
  separate_sizes(program, options, inputs);
  for (std::size_t at = 0; at < ids.size(); ++at) {
    name_anonymous_sizes(program.short_name(ids[at]), inputs.types[at], inputs);
  }
  bind_sizes(inputs);
  // What an earlier inference wrote under assumptions would bring those back in.
  const bool annotations_are_void = program.annotations_assume && !options.assume;
  inputs.overridden = inputs.overridden || annotations_are_void;
  inputs.assumes = options.assume;
  inputs.trusts_annotations = options.trust_annotations && !annotations_are_void;
  inputs.should_stop = options.should_stop;
  return inputs;
}

void Inputs::give_rank(std::size_t input, std::string_view name, std::size_t rank) {
  given_ranks.insert(input);
  types[input].has_rank = true;
  types[input].dims.resize(rank);
  name_anonymous_sizes(name, types[input], *this);
}

const InputExpression* Inputs::find_expression(const Program& program,
                                               std::string_view text) const {
  const auto spelling =
      std::ranges::find(program.spellings, text, &std::pair<std::string_view, Dim>::first);
  const std::string print =
      spelling == program.spellings.end() ? std::string(text) : spelling->second.to_string();
  const auto found = std::ranges::find(expressions, print, [](const InputExpression& expression) {
    return expression.meaning.to_string();
  });
  return found == expressions.end() ? nullptr : &*found;
}

Dim Inputs::meant(const Dim& declared) const {
  const auto label = std::ranges::find(labels, declared, &InputExpression::meaning);
  const Dim size = label == labels.end() ? declared : Dim::symbol(label->text);
  return sizes.empty() ? size : size.at(sizes);
}

Type Inputs::meant(Type declared) const {
  for (const InputExpression& label : labels)
    replace_size(declared, label.meaning, Dim::symbol(label.text));
  return sizes.empty() ? declared : declared.at(sizes);
}

bool Inputs::is_checkable(const Dim& declared) const {
  if (!declared.is_symbolic()) return declared.is_number();
  return mentions_only(declared, symbols) &&
         std::ranges::count(labels, declared, &InputExpression::meaning) == 0;
}

bool Inputs::has_earlier_name(const Dim& declared) const {
  return std::ranges::any_of(declared.symbols(), [&](const std::string& name) {
    return !symbols.contains(name) &&
           (is_invented_name(name) || ends_in_number_after(name, "_dim"));
  });
}

bool is_symbol(const Dim& dim) {
  const std::vector<std::string> names = dim.symbols();
  if (names.size() != 1) return false;
  const std::string text = dim.to_string();
  return text == names.front() ||
         (text.starts_with('`') && Dim::symbol(names.front()).to_string() == text);
}

bool is_invented_name(std::string_view name) {
  return name.starts_with('_') && number_in<std::size_t>(name.substr(1)).has_value();
}

void collect_symbols(const Type& type, SymbolNames& symbols) {
  const auto add = [&](const Dim& dim) {
    for (const Formula::Step& step : DimAccess::steps(dim)) {
      if (step.kind == Formula::Step::Kind::Symbol) symbols.insert(step.name);
    }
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
  return std::ranges::all_of(DimAccess::steps(dim), [&](const Formula::Step& step) {
    return step.kind != Formula::Step::Kind::Symbol || symbols.contains(step.name);
  });
}

}  // namespace dimly::detail
