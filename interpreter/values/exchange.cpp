#include "interpreter/values/exchange.hpp"

#include "interpreter/platform/hints.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

DIMLY_ALWAYS_INLINE inline Value import_dim(Context& context, const Dim& dim) {
  if (dim.is_number()) return Value::number(dim.number());
  return dim.is_symbolic() ? Value::of(DimAccess::to_expr(dim, context.algebra)) : Value::unknown();
}

inline Value import_shape(Context& context, const Type& type, int input) {
  const auto source = static_cast<std::uint16_t>(input >= 0xFFFF ? 0 : input + 1);
  Value shape;
  shape.size = Value::kWholeShape;
  if (type.has_rank) {
    const std::size_t rank = type.dims.size();
    if (rank > context.limits.rank)
      return context.exceed("dimensions", "rank", context.limits.rank);
    Value* dims = context.arena.allocate<Value>(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      Value dim = import_dim(context, type.dims[axis]);
      if (dim.is_int() && dim.integer < 0) [[unlikely]] {
        return context.reject("A size cannot be {}; an unknown one is written ?", dim.integer);
      }
      dim.source = source;
      dim.size = source != 0 ? static_cast<std::uint32_t>(axis) : 0;
      dims[axis] = dim;
    }
    shape = Value::list({dims, rank});
  }
  shape.source = source;
  return shape;
}

Value import_element(Context& context, const Element& element, ScalarType dtype) {
  if (const auto* dim = std::get_if<Dim>(&element)) {
    const Value value = import_dim(context, *dim);
    return is_computed_float(dtype) || dtype == ScalarType::Bool ? cast(context, value, dtype)
                                                                 : value;
  }
  if (const auto* real = std::get_if<double>(&element)) {
    const Value value = Value::floating(*real);
    return dtype == ScalarType::Undefined ? value : cast(context, value, dtype);
  }
  if (const auto* truth = std::get_if<bool>(&element)) return Value::boolean(*truth);
  return Value::string(context.arena.copy(std::get<std::string>(element)));
}

/// False if the contents do not fill their shape.
bool import_contents(Context& context, const Contents& contents, Tensor& tensor) {
  Wide count = 1;
  for (const std::int64_t size : contents.shape) count = size < 0 ? -1 : saturate(count * size);
  if (count != contents.elements.size() || contents.shape.size() > context.limits.nesting ||
      std::ranges::any_of(contents.shape, [](std::int64_t size) { return size < 0; })) {
    context.reject("The contents do not fill their shape");
    return false;
  }
  const Value shape = context.build_list(
      contents.shape.size(), [&](std::size_t at) { return Value::number(contents.shape[at]); });
  const Value flat = context.build_list(contents.elements.size(), [&](std::size_t at) {
    return import_element(context, contents.elements[at], tensor.dtype);
  });
  if (shape.is_failed() || flat.is_failed()) return false;
  tensor.contents = make_elements(context, shape, flat);
  return true;
}

Value import_list(Context& context, const Type& type) {
  const Context::Descent descent(context, 0);
  if (!descent) return Value::failed();
  const Value items = context.build_list(
      type.inner.size(), [&](std::size_t at) { return import_type(context, type.inner[at]); });
  if (items.is_failed()) return items;
  if (type.is_itemized()) return packed_list(context, items);
  const Value length = import_dim(context, type.length);
  if (length.is_int() && length.integer < 0)
    return context.reject("A list cannot have {} items", length.integer);
  return packed_list(
      context, context.make_alike(items.first[0].is_none() ? Value() : items.first[0], length));
}

Value import_parts(Context& context, const Type& type, const Tensor& tensor) {
  if (type.kind == Type::Kind::List) return import_list(context, type);
  if (tensor.is_container() && type.inner.size() != 1) {
    return context.reject("A container holds one type, not {}", type.inner.size());
  }
  const Context::Descent descent(context, 0);
  if (!descent) return Value::failed();
  const Value inner = context.build_list(type.inner.size(), [&](std::size_t at) {
    const Value part = import_type(context, type.inner[at]);
    return part.is_none() ? context.make({}) : part;
  });
  if (inner.is_failed()) return inner;
  return with_parts(context, tensor, {inner, import_dim(context, type.length)});
}

void export_symbolic(Value value, Dim& dim) { dim = DimAccess::from_expr(value.expr); }

DIMLY_ALWAYS_INLINE inline void export_dim(const Value& value, Dim& dim) {
  if (value.is(Kind::Symbolic)) [[unlikely]] {
    export_symbolic(value, dim);
  } else {
    DimAccess::set_number(dim, value.is_int() ? value.integer : 0, value.is_int());
  }
  const bool has_origin = value.source != 0 && value.size != Value::kWholeShape;
  DimAccess::set_origin(dim, {has_origin ? value.source - 1 : -1, static_cast<int>(value.size)});
}

Element export_element(Value value) {
  switch (value.kind) {
    case Kind::Int:
      return Dim(value.integer);
    case Kind::Symbolic:
      return DimAccess::from_expr(value.expr);
    case Kind::Bool:
      return value.integer != 0;
    case Kind::Float:
      return value.real;
    case Kind::String:
      return std::string(value.text());
    case Kind::Ratio:
      if (Value::of(value.ratio->bottom).is_int(1)) return DimAccess::from_expr(value.ratio->top);
      [[fallthrough]];
    default:
      return Dim();
  }
}

void export_contents(const Elements& elements, std::optional<Contents>& contents) {
  if (!contents) contents.emplace();
  contents->shape.clear();
  contents->elements.clear();
  for (const Value size : elements.shape.items()) contents->shape.push_back(size.integer);
  for (const Value item : elements.flat.items()) contents->elements.push_back(export_element(item));
}

void export_parts(const Tensor& tensor, Type& type) {
  const Parts parts = tensor.parts != nullptr ? *tensor.parts : Parts{Value::list({})};
  export_dim(parts.length, type.length);
  const bool is_list = tensor.form == Type::Kind::List;
  const Value inner = is_list && parts.items.is_list() ? parts.items : parts.inner;
  type.inner.resize(inner.size);
  for (std::size_t at = 0; at < inner.size; ++at) export_type(inner.first[at], type.inner[at]);
  if (is_list && !parts.items.is_list()) type = Type::list(type.inner[0], type.length);
}

/// The usual input, in one pass: a tensor with no parts, whose sizes are numbers or unknown. Null
/// for any other.
DIMLY_ALWAYS_INLINE inline Tensor* import_plain(Context& context, const Type& type,
                                                std::uint16_t source) {
  const std::size_t rank = type.has_rank ? type.dims.size() : 0;
  if (type.kind != Type::Kind::Tensor || !type.inner.empty() || rank > context.limits.rank)
    return nullptr;
  Value* sizes = context.arena.allocate<Value>(rank);
  for (std::uint32_t axis = 0; axis < rank; ++axis) {
    const Dim& dim = type.dims[axis];
    if (dim.is_symbolic() || dim.number() < 0) return nullptr;
    Value& size = sizes[axis];
    size.kind = dim.is_number() ? Kind::Int : Kind::Unknown;
    size.dtype = ScalarType::Undefined;
    size.source = source;
    size.size = axis;
    size.integer = dim.number();
  }
  auto* tensor = new (context.arena.allocate<Tensor>(1)) Tensor{.dtype = type.dtype};
  tensor->shape.kind = type.has_rank ? Kind::List : Kind::Unknown;
  tensor->shape.source = source;
  tensor->shape.size = type.has_rank ? static_cast<std::uint32_t>(rank) : Value::kWholeShape;
  tensor->shape.first = type.has_rank ? sizes : nullptr;
  return tensor;
}

DIMLY_ALWAYS_INLINE inline void export_tensor(const Value& value, Type& type) {
  static constexpr Tensor kAbsent{Type::Kind::Absent};
  const Tensor& tensor = value.is(Kind::Tensor) ? *value.tensor : kAbsent;
  const Value& shape = tensor.shape;
  type.kind = tensor.form;
  type.dtype = tensor.dtype;
  type.has_rank = shape.is_list();
  type.origin = shape.source != 0 ? std::optional<int>(shape.source - 1) : std::nullopt;
  type.dims.resize(shape.is_list() ? shape.size : 0);
  for (const Value* size = shape.first; Dim & dim : type.dims) export_dim(*size++, dim);
  if (tensor.contents != nullptr) {
    export_contents(*tensor.contents, type.contents);
  } else {
    type.contents.reset();
  }
  if (tensor.parts != nullptr || !type.inner.empty() || !type.length.is_unknown()) [[unlikely]]
    export_parts(tensor, type);
}

}  // namespace

Value import_inputs(Context& context, std::span<const Type> inputs) {
  Value* values = context.arena.allocate<Value>(inputs.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const Type& type = inputs[at];
    Tensor* plain =
        at < 0xFFFF ? import_plain(context, type, static_cast<std::uint16_t>(at + 1)) : nullptr;
    values[at] = plain == nullptr ? import_type(context, type, static_cast<int>(at))
                 : type.contents && !import_contents(context, *type.contents, *plain)
                     ? Value::failed()
                     : Value::of(plain);
    if (!values[at].is_failed()) continue;
    context.failure.input = static_cast<int>(at);
    return Value::failed();
  }
  return Value::list({values, inputs.size()});
}

Value import_type(Context& context, const Type& type, int input) {
  if (type.kind == Type::Kind::Absent) return Value::none();
  Tensor tensor{type.kind, type.dtype};
  if (!tensor.is_container()) {
    tensor.shape = import_shape(context, type, input);
    if (tensor.shape.is_failed()) return Value::failed();
    if (type.contents && !import_contents(context, *type.contents, tensor)) return Value::failed();
    if (type.inner.empty()) return context.make(tensor);
  }
  return import_parts(context, type, tensor);
}

void export_type(Value value, Type& type) { export_tensor(value, type); }

void export_outputs(std::span<const Value> outputs, Type* types) {
  for (const Value& output : outputs) export_tensor(output, *types++);
}

Value import_attribute(Context& context, const Attribute& attribute) {
  const auto& value = attribute.value;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return Value::number(*integer);
  if (const auto* dtype = std::get_if<ScalarType>(&value)) return Value::of(*dtype);
  if (const auto* truth = std::get_if<bool>(&value)) return Value::boolean(*truth);
  if (const auto* real = std::get_if<double>(&value)) return Value::floating(*real);
  if (const auto* type = std::get_if<Type>(&value)) {
    const std::optional<Dim> size = attribute.size();
    return size ? import_dim(context, *size) : import_type(context, *type);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return Value::string(context.arena.copy(*text));
  }
  if (const auto* function = std::get_if<FunctionName>(&value)) {
    return Value::string(context.arena.copy(function->name), Kind::Function);
  }
  // A list that the node brings is as long as it likes: a forest's has millions of items.
  const auto& list = std::get<Attribute::List>(value);
  const Context::Descent descent(context, 0);
  if (!descent) return Value::failed();
  const std::span<Value> items(context.arena.allocate<Value>(list.size()), list.size());
  for (std::size_t at = 0; at < list.size(); ++at) {
    items[at] = import_attribute(context, list[at]);
    if (items[at].is_failed()) return Value::failed();
  }
  return Value::list(items);
}

std::optional<Attribute> export_attribute(Context& context, Value value) {
  switch (value.kind) {
    case Kind::Int:
      return value.integer;
    case Kind::Bool:
      return value.integer != 0;
    case Kind::Float:
      return value.real;
    case Kind::String:
      if (!context.spend(value.size / sizeof(Value))) return std::nullopt;
      return std::string(value.text());
    case Kind::Function:
      return FunctionName{std::string(value.text())};
    case Kind::DType:
      return value.dtype;
    case Kind::Tensor:
      if (!context.spend(bulk_of(context, value))) return std::nullopt;
      return export_type(value);
    case Kind::List:
      break;
    default:
      return std::nullopt;
  }
  const Context::Descent descent(context, value.size);
  Attribute::List list;
  for (const Value item : value.items()) {
    std::optional<Attribute> exported = descent ? export_attribute(context, item) : std::nullopt;
    if (!exported) return std::nullopt;
    list.push_back(std::move(*exported));
  }
  return list;
}

}  // namespace dimly::detail
