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

/// Tree ensembles keep megabytes in lists that no shape depends on, and small ones have many trees.
constexpr std::size_t kLongListBytes = 96;

/// The fields of a malformed list need not be items.
constexpr std::size_t kMostReserved = 4096;

struct Heading {
  std::string_view name;
  /// The attribute of a function that it takes, if any.
  std::string_view reference;
  std::int64_t kind = 0;
  /// All the others: for a list that is not packed, its items.
  std::size_t fields = 0;
};

DIMLY_FLATTEN Heading heading_of(std::string_view message) {
  Heading heading;
  for (Fields fields(message); fields.next();) {
    if (fields.field() == attribute_proto::kName) {
      heading.name = fields.bytes();
    } else if (fields.field() == attribute_proto::kReference) {
      heading.reference = fields.bytes();
    } else if (fields.field() == attribute_proto::kKind) {
      heading.kind = fields.get_int64();
    } else {
      fields.skip();
      ++heading.fields;
    }
  }
  return heading;
}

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

Attribute read_plain_list(std::string_view message, std::size_t expected) {
  Attribute::List items;
  items.reserve(std::min(expected, kMostReserved));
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
  const auto [name, reference, kind, count] = heading_of(message);
  const bool is_plain_list = kind >= kFloatsKind && kind <= kStringsKind;
  if (is_plain_list && message.size() > kLongListBytes && reference.empty()) {
    op.deferred.emplace_back(name,
                             [message, items = count] { return read_plain_list(message, items); });
    return;
  }
  const auto dense = [&](std::string_view bytes) { return tensors.load(bytes), tensors.type(); };
  const auto sparse = [&](std::string_view bytes) {
    tensors.load_sparse(bytes);
    return Type{.kind = Type::Kind::Sparse, .inner = {tensors.type()}};
  };
  Attribute value = zero_of(kind);
  Attribute::List items;
  if (is_plain_list) items.reserve(count);
  // The field of a value that is one message, whose parts are to be merged.
  std::uint32_t single = 0;
  for (Fields fields(message); fields.next();) {
    switch (fields.field()) {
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
