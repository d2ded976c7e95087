#include "models.hpp"

#include <bit>
#include <dimly/onnx_element_types.hpp>

#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/formats/onnx/type_writer.hpp"
#include "interpreter/support/op_name.hpp"

namespace dimly::fuzz {
namespace {

using namespace detail::onnx;
using detail::Fields;
using detail::find_bytes;

std::string bytes_field(std::uint32_t key, std::string_view bytes) {
  std::string field;
  put_bytes(field, key, bytes);
  return field;
}

std::string integer_field(std::uint32_t key, std::int64_t number) {
  std::string field;
  put_integer(field, key, number);
  return field;
}

std::string float_field(std::uint32_t key, double number) {
  std::string field;
  put_varint(field, key);
  const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<float>(number));
  return field.append(bytes.data(), bytes.size());
}

/// Each with its key. There are none if the bytes are no message.
std::vector<std::string> fields_of(std::string_view message) try {
  std::vector<std::string> found;
  const char* start = message.data();
  for (Fields fields(message); fields.next(); start = fields.position()) {
    fields.skip();
    found.emplace_back(start, fields.position());
  }
  return found;
} catch (const protozero::exception&) {
  return {};
}

std::string tensor_of(const Type& type, std::string_view name) {
  using namespace tensor_proto;
  std::string tensor = bytes_field(kName, name) + integer_field(kDataType, code_of(type.dtype));
  if (!type.contents) return tensor;
  for (const std::int64_t size : type.contents->shape) tensor += integer_field(kDims, size);
  for (const Element& element : type.contents->elements) {
    if (const auto* dim = std::get_if<Dim>(&element))
      tensor += integer_field(kInt64s, dim->number());
    if (const auto* truth = std::get_if<bool>(&element))
      tensor += integer_field(kInt32s, *truth ? 1 : 0);
    if (const auto* real = std::get_if<double>(&element)) tensor += float_field(kFloats, *real);
    if (const auto* text = std::get_if<std::string>(&element))
      tensor += bytes_field(kStrings, *text);
  }
  return tensor;
}

std::string value_fields(const Attribute& attribute, bool in_list = false) {
  using namespace attribute_proto;
  const Attribute::Value& value = attribute.value;
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return integer_field(in_list ? kInts : kInt, *integer);
  if (const auto* real = std::get_if<double>(&value))
    return float_field(in_list ? kFloats : kFloat, *real);
  if (const auto* text = std::get_if<std::string>(&value))
    return bytes_field(in_list ? kStrings : kString, *text);
  if (const auto* type = std::get_if<Type>(&value))
    return bytes_field(kTensor, tensor_of(*type, ""));
  if (const auto* dtype = std::get_if<ScalarType>(&value))
    return integer_field(kInt, code_of(*dtype));
  std::string fields;
  if (const auto* list = std::get_if<Attribute::List>(&value)) {
    for (const Attribute& item : *list) fields += value_fields(item, true);
  }
  return fields;
}

/// The names that a graph's inputs and nodes define.
std::vector<std::string> names_in(std::span<const std::string> graph) {
  std::vector<std::string> names;
  for (const std::string& field : graph) {
    if (fields_of(find_bytes(field, graph_proto::kNode)).size() > 1) {
      names.emplace_back(find_bytes(find_bytes(field, graph_proto::kNode), node_proto::kOutput));
    } else if (const auto input = find_bytes(field, graph_proto::kInput);
               !fields_of(input).empty()) {
      names.emplace_back(find_bytes(input, value_info_proto::kName));
    }
  }
  return names;
}

}  // namespace

std::string ModelChanger::change(std::string_view model, unsigned seed) {
  random_.seed(seed);
  calls_.seed(seed);
  return change_message(model, 0);
}

std::string ModelChanger::change_message(std::string_view message, Path path) {
  constexpr std::size_t kMostRemembered = 512;
  std::vector<std::string> fields = fields_of(message);
  if (fields.empty()) return change_bytes_(message);
  // The larger of two is more often a message with something in it.
  const std::size_t at = std::max(below(fields.size()), below(fields.size()), [&](auto a, auto b) {
    return fields[a].size() < fields[b].size();
  });
  const auto place = fields.begin() + static_cast<std::ptrdiff_t>(at);
  std::vector<std::string>& seen = seen_[path];
  (seen.size() < kMostRemembered ? seen.emplace_back() : seen[below(seen.size())]) = *place;

  const bool is_main = path == model_proto::kGraph;
  const bool is_graph = is_main || path == (node_proto::kAttribute << 8U | attribute_proto::kGraph);
  const std::size_t choice = below(path == 0 ? 64 : 16);
  if (choice == 0) {
    fields.erase(place);
  } else if (choice == 1) {
    fields.insert(place, seen[below(seen.size())]);
  } else if (choice == 2) {
    *place = seen[below(seen.size())];
  } else if (is_graph && choice < 8) {
    add_node(fields, is_main);
  } else {
    *place = change_field(*place, path);
  }
  std::string changed;
  for (const std::string& field : fields) changed += field;
  return changed;
}

std::string ModelChanger::change_field(const std::string& field, Path path) {
  Fields reader(field);
  reader.next();
  const std::uint32_t key = reader.field();
  switch (reader.wire_type()) {
    case protozero::pbf_wire_type::length_delimited:
      return bytes_field(
          key, change_message(reader.bytes(), static_cast<Path>(path << 8U | (key & 0xFFU))));
    case protozero::pbf_wire_type::varint:
      return integer_field(
          key, below(2) == 0 ? calls_.any_integer() : static_cast<std::int64_t>(below(28)));
    default:
      return float_field(key, calls_.any_float());
  }
}

/// A changed call of an ONNX op, on values that the graph has or on new ones.
void ModelChanger::add_node(std::vector<std::string>& graph, bool is_main) {
  Call call = calls_.make();
  const auto name = [&] { return detail::OpName::read(call.op.name, [](auto) { return true; }); };
  while (name().pack != "onnx" && name().pack != "ort") call = calls_.make();
  const std::vector<std::string> names = names_in(graph);
  const auto new_name = [&] { return "v" + std::to_string(below(100'000)); };
  std::string node = bytes_field(node_proto::kOpType, name().name);
  if (name().pack == "ort") node += bytes_field(node_proto::kDomain, "com.microsoft");
  for (const Type& type : call.inputs) {
    const bool reuses = !names.empty() && below(type.contents ? 4 : 2) == 0;
    const std::string name = reuses                            ? names[below(names.size())]
                             : type.kind == Type::Kind::Absent ? ""
                                                               : new_name();
    node += bytes_field(node_proto::kInput, name);
    if (reuses || name.empty()) continue;
    const std::string info = bytes_field(value_info_proto::kName, name) +
                             bytes_field(value_info_proto::kType, TypeEncoder().encode(type));
    graph.push_back(is_main && !type.contents
                        ? bytes_field(graph_proto::kInput, info)
                        : bytes_field(graph_proto::kInitializer, tensor_of(type, name)));
  }
  for (std::size_t left = call.op.outputs.value_or(1); left > 0; --left) {
    node += bytes_field(node_proto::kOutput, new_name());
  }
  for (const auto& [name, value] : call.op.attributes) {
    node += bytes_field(node_proto::kAttribute,
                        bytes_field(attribute_proto::kName, name) + value_fields(value));
  }
  graph.push_back(bytes_field(graph_proto::kNode, node));
}

}  // namespace dimly::fuzz
