#include "interpreter/formats/onnx/attributes.hpp"

#include "interpreter/formats/onnx/schema.hpp"

namespace dimly::detail::onnx {
namespace {

/// The values of `AttributeProto.type` that need telling apart.
enum Kind : std::uint8_t {
  kFloatKind = 1,
  kIntKind,
  kStringKind,
  kFloatsKind = 6,
  kIntsKind,
  kStringsKind
};

/// Tree ensembles keep megabytes in lists that no shape depends on.
constexpr std::size_t kLongListBytes = 4096;

/// Adds the numbers or the string of one field to a list; false if the field is of another kind.
bool read_plain_items(Fields& fields, Attribute::List& items) {
  using namespace attribute_proto;
  switch (fields.field()) {
    case kFloats:
      items.emplace_back(double{fields.get_float()});
      return true;
    case kInts:
      items.emplace_back(fields.get_int64());
      return true;
    case kStrings:
      items.emplace_back(std::string(fields.bytes()));
      return true;
    case kPackedFloats:
      for (const float item : fields.get_packed_float()) items.emplace_back(double{item});
      return true;
    case kPackedInts:
      for (const std::int64_t item : fields.get_packed_int64()) items.emplace_back(item);
      return true;
    default:
      return false;
  }
}

Attribute read_plain_list(std::string_view message) {
  Attribute::List items;
  try {
    for (Fields fields(message); fields.next();) {
      if (!read_plain_items(fields, items)) fields.skip();
    }
  } catch (const protozero::exception&) {
    fail_graph(Error::Kind::Malformed, "the model is corrupt: an attribute cannot be decoded");
  }
  return items;
}

/// Writers that follow proto3 leave a zero or an empty value out.
Attribute zero_of(std::int64_t kind) {
  if (kind == kFloatKind) return 0.0;
  if (kind == kIntKind) return std::int64_t{0};
  if (kind == kStringKind) return std::string();
  return Attribute::List();
}

}  // namespace

void read_attribute(std::string_view message, TensorReader& tensors, TypeReader& types,
                    const SubgraphReader& read_subgraph, Arena& room, Program::Op& op) {
  using namespace attribute_proto;
  const std::string_view name = find_bytes(message, kName);
  const std::int64_t kind = find_integer(message, kKind);
  if (kind >= kFloatsKind && kind <= kStringsKind && message.size() > kLongListBytes) {
    op.deferred.emplace_back(name, [message] { return read_plain_list(message); });
    return;
  }
  const auto dense = [&](std::string_view bytes) { return tensors.load(bytes), tensors.type(); };
  const auto sparse = [&](std::string_view bytes) {
    tensors.load_sparse(bytes);
    return Type{.kind = Type::Kind::Sparse, .inner = {tensors.type()}};
  };
  Attribute value = zero_of(kind);
  Attribute::List items;
  std::string_view reference;
  // The field of a value that is one message, whose parts are to be merged.
  std::uint32_t single = 0;
  for (Fields fields(message); fields.next();) {
    switch (fields.field()) {
      case kReference:
        reference = fields.bytes();
        break;
      case kFloat:
        value = double{fields.get_float()};
        break;
      case kInt:
        value = fields.get_int64();
        break;
      case kString:
        value = std::string(fields.bytes());
        break;
      case kTensor:
      case kSparseTensor:
      case kTypeProto:
      case kGraph:
        single = fields.field();
        fields.skip();
        break;
      case kTensors:
        items.emplace_back(dense(fields.bytes()));
        break;
      case kSparseTensors:
        items.emplace_back(sparse(fields.bytes()));
        break;
      case kTypeProtos:
        items.emplace_back(types.read(fields.bytes()));
        break;
      case kGraphs:
        items.emplace_back(read_subgraph(name, {fields.bytes()}));
        break;
      default:
        if (!read_plain_items(fields, items)) fields.skip();
    }
  }
  if (single == kTensor) value = dense(find_message(message, single, room));
  if (single == kSparseTensor) value = sparse(find_message(message, single, room));
  if (single == kTypeProto) value = types.read(find_message(message, single, room));
  if (single == kGraph) value = read_subgraph(name, find_all(message, single));
  if (!reference.empty()) {
    op.forwarded.emplace_back(name, reference);
  } else {
    op.reference.attributes.emplace_back(
        name, items.empty() ? std::move(value) : Attribute(std::move(items)));
  }
}

}  // namespace dimly::detail::onnx
