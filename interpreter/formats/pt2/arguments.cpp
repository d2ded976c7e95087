#include "interpreter/formats/pt2/arguments.hpp"

#include "interpreter/formats/pt2/types.hpp"

namespace dimly::detail::pt2 {
namespace {

/// A `SymIntArgument` and its like are unions inside the union.
Choice innermost(Choice argument) {
  const bool wraps = argument.kind == "as_optional_tensor" ||
                     (argument.kind.starts_with("as_sym_") && argument.value.is_object());
  return wraps ? choice_of(argument.value) : argument;
}

double float_in(Json value) {
  if (!value.is_string()) return double(value);
  const std::string_view text = value;
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (!text.ends_with("Infinity")) fail_malformed("'" + std::string(text) + "' is no float");
  return (text[0] == '-' ? -1 : 1) * std::numeric_limits<double>::infinity();
}

Attribute plain_attribute(Json value, bool is_float) {
  if (value.is_array()) {
    Attribute::List items;
    for (const Json item : JsonArray(value)) items.push_back(plain_attribute(item, is_float));
    return items;
  }
  if (is_float) return float_in(value);
  if (value.is_bool()) return bool(value);
  if (value.is_string()) return std::string(std::string_view(value));
  return value.is_int64() ? Attribute(std::int64_t(value)) : Attribute(Dim());
}

/// One of a kind that rules do not have is an unknown tensor, which no rule takes for a number.
Attribute attribute_of(Choice literal) {
  const auto [kind, value] = literal;
  if (kind == "as_scalar_type") return element_type(value);
  for (const std::string_view plain :
       {"as_int", "as_float", "as_bool", "as_string", "as_operator"}) {
    if (kind.starts_with(plain) && !value.is_object())
      return plain_attribute(value, plain == "as_float");
  }
  return Type();
}

/// No shape depends on these, and rules need not declare them.
bool is_beside_the_point(std::string_view kind) {
  return kind == "as_none" || kind == "as_device" || kind == "as_layout" ||
         kind == "as_memory_format" || kind == "as_custom_obj";
}

class CallReader {
 public:
  Call read(Json node) {
    name_op(std::string_view(field(node, "target")));
    call_.op.grouping.emplace();
    for (const Json input : JsonArray(field(node, "inputs"))) {
      constexpr std::int64_t kKeyword = 2;
      const std::optional<Json> kind = optional_field(input, "kind");
      const std::string_view name = field(input, "name");
      is_keyword_ = kind ? std::int64_t(*kind) == kKeyword : name == "out";
      const Choice argument = choice_of(field(input, "arg"));
      name.empty() ? read_unnamed(argument) : read_named(std::string(name), argument);
    }
    return std::move(call_);
  }

 private:
  void name_op(std::string_view target) {
    constexpr std::string_view kOps = "torch.ops.", kTorch = "torch.", kDefault = ".default";
    if (target.ends_with(kDefault)) target.remove_suffix(kDefault.size());
    std::string& name = call_.op.reference.name;
    if (target.starts_with(kOps)) {
      name = target.substr(kOps.size());
      call_.callee = name.starts_with("aten.") || name.starts_with("prims.") ? Callee::Aten
                     : name.starts_with("higher_order.")                     ? Callee::HigherOrder
                                                                             : Callee::Custom;
    } else {
      name = "aten." + std::string(target.substr(target.starts_with(kTorch) ? kTorch.size() : 0));
      call_.callee = Callee::Python;
    }
  }

  void read_unnamed(Choice argument) {
    if (argument.kind == "as_graph") return call_.graphs.push_back(argument.value);
    if (const auto items = items_of(argument)) return add_list({}, *items);
    const bool is_operand =
        name_in(argument) || (!call_.graphs.empty() && argument.kind != "as_string");
    is_operand ? add_one({}, argument) : call_.settings.push_back(argument);
  }

  /// Python's functions take a size as a tensor, which keeps its type when its value is unknown. A
  /// complex number acts as a tensor with no dimensions does.
  void read_named(std::string name, Choice argument) {
    const Choice inner = innermost(argument);
    if (argument.kind == "as_graph") return call_.graphs.push_back(argument.value);
    if (is_beside_the_point(inner.kind)) return;
    if (argument.kind == "as_tensors" || argument.kind == "as_optional_tensors")
      return add_list(std::move(name), items_of(argument).value_or(std::vector<Choice>()));
    if (inner.kind == "as_tensor" || inner.kind == "as_complex" ||
        (inner.kind == "as_name" && call_.callee == Callee::Python))
      return add_one(std::move(name), argument);
    if (inner.kind == "as_name") return compute(name, inner, {});
    if (!inner.kind.starts_with("as_sym_")) return set(std::move(name), attribute_of(inner));
    Attribute::List items;
    for (const Json item : JsonArray(inner.value)) {
      const Choice number = choice_of(item);
      if (number.kind == "as_name") compute(name, number, items.size());
      items.push_back(number.kind == "as_name" ? Attribute(Dim()) : attribute_of(number));
    }
    set(std::move(name), std::move(items));
  }

  void set(std::string name, Attribute value) {
    call_.op.reference.attributes.emplace_back(std::move(name), std::move(value));
  }

  void compute(const std::string& attribute, Choice number, std::optional<std::size_t> item) {
    call_.op.computed.push_back({attribute, {}, item});
    call_.computed.emplace_back(number.value);
  }

  void add_one(std::string name, Choice argument) {
    add_operand(argument);
    call_.op.grouping->arguments.push_back({std::move(name)});
  }

  void add_list(std::string name, const std::vector<Choice>& items) {
    for (const Choice item : items) add_operand(item);
    call_.op.grouping->arguments.push_back({std::move(name), items.size()});
  }

  void add_operand(Choice argument) {
    call_.operands.push_back({innermost(argument), name_in(argument),
                              call_.op.grouping->arguments.empty(), is_keyword_});
  }

  Call call_;
  bool is_keyword_ = false;
};

}  // namespace

std::optional<std::string_view> name_in(Choice argument) {
  const auto [kind, value] = innermost(argument);
  if (kind != "as_name" && kind != "as_tensor" && kind != "as_custom_obj") return std::nullopt;
  return std::string_view(value.is_string() ? value : field(value, "name"));
}

bool names_number(Choice argument) { return innermost(argument).kind == "as_name"; }

Type literal_type(Choice argument) {
  const auto scalar = [](ScalarType dtype, Element element) {
    Type type = Type::tensor(dtype, {});
    type.contents = Contents{{}, {std::move(element)}};
    return type;
  };
  const auto [kind, value] = innermost(argument);
  if (kind == "as_int") return scalar(ScalarType::Long, Dim(std::int64_t(value)));
  if (kind == "as_float") return scalar(ScalarType::Double, float_in(value));
  if (kind == "as_bool") return scalar(ScalarType::Bool, bool(value));
  return kind == "as_complex" ? Type::tensor(ScalarType::ComplexFloat, {}) : Type();
}

std::optional<std::vector<Choice>> items_of(Choice argument) {
  const auto [kind, list] = argument;
  const bool has_unions = kind == "as_optional_tensors" || kind.starts_with("as_sym_");
  const bool is_plain =
      kind == "as_tensors" || kind == "as_ints" || kind == "as_floats" || kind == "as_bools";
  if (!is_plain && !(has_unions && kind.ends_with('s'))) return std::nullopt;
  std::vector<Choice> items;
  for (const Json item : JsonArray(list))
    items.push_back(is_plain ? Choice{kind.substr(0, kind.size() - 1), item} : choice_of(item));
  return items;
}

Call read_call(Json node) { return CallReader().read(node); }

}  // namespace dimly::detail::pt2
