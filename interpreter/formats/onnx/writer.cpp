// Splices inferred types into a model's bytes. What it does not change, it never decodes.
#include <fmt/format.h>

#include <algorithm>

#include "interpreter/formats/onnx/dim_param.hpp"
#include "interpreter/formats/onnx/onnx.hpp"
#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/formats/onnx/type_writer.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly::detail::onnx {
namespace {

using Status = ValueView::Status;

/// Other programs refuse a message of 2 GiB.
constexpr std::size_t kLargestMessage = 0x7fffffff;

void check_size(const ModelFile& file, std::size_t size) {
  if (size > kLargestMessage && file.source.bytes().size() <= kLargestMessage) {
    fail_limit("bytes in the annotated model, which ONNX could not read", "model_bytes",
               kLargestMessage);
  }
  if (size > file.limits.model_bytes) {
    fail_limit("bytes in the annotated model", "model_bytes", file.limits.model_bytes);
  }
}

void put_message(Rope& out, std::uint32_t field, Rope&& message) {
  std::string header;
  put_varint(header, field);
  put_varint(header, message.size());
  out.own(header);
  out.append(std::move(message));
}

/// Copies a message. `change(field, bytes, out)` sees each string or message field, and returns
/// true if it has written something in its place.
template <typename Change>
Rope rewrite(std::string_view message, Change change) {
  Rope out;
  const char* start = message.data();
  for (Fields fields(message); fields.next(); start = fields.position()) {
    if (fields.wire_type() != protozero::pbf_wire_type::length_delimited) {
      fields.skip();
    } else if (const std::uint32_t field = fields.field(); change(field, fields.bytes(), out)) {
      continue;
    }
    out.borrow({start, fields.position()});
  }
  return out;
}

/// A `ValueInfoProto` that the model lacks.
struct NewInfo {
  std::string_view name;
  std::string_view type_field;

  std::size_t size() const {
    return 1 + varint_size(name.size()) + name.size() + type_field.size();
  }
};

class Writer {
 public:
  Writer(const ModelFile& file, const Sites& sites, const Findings& findings)
      : file_(file),
        sites_(sites),
        program_(file.program),
        findings_(findings),
        spellings_(program_, findings.inputs.symbols),
        encoded_(findings.entries.size()),
        described_(program_.values.size()) {}

  Rope model() {
    const std::string_view message = file_.source.bytes();
    const Messages parts = find_all(message, model_proto::kGraph);
    Rope result = rewrite(message, [&](std::uint32_t field, std::string_view bytes, Rope& out) {
      if (field == model_proto::kGraph) return put_graph(out, field, bytes, parts), true;
      return field == model_proto::kMetadata &&
             find_bytes(bytes, entry_proto::kKey) == kAssumptionsKey;
    });
    result.own(assumptions_entry());
    return result;
  }

 private:
  std::string assumptions_entry() const {
    std::string entry;
    std::string field;
    if (findings_.assumptions.empty()) return field;
    put_bytes(entry, entry_proto::kKey, kAssumptionsKey);
    put_bytes(entry, entry_proto::kValue, separated(findings_.assumptions, "\n"));
    put_bytes(field, model_proto::kMetadata, entry);
    return field;
  }

  /// Types may be far larger than the nodes that they come from, so this looks before the end.
  void count_written(std::size_t bytes) { check_size(file_, written_ += bytes); }

  /// A graph that came in several parts is written whole, in the place of the first.
  void put_graph(Rope& out, std::uint32_t field, std::string_view part, const Messages& parts) {
    if (part.data() == parts.front().data()) put_message(out, field, graph(parts));
  }

  Rope graph(const Messages& parts) {
    Rope result;
    const auto found = sites_.find(parts.front().data());
    if (found == sites_.end()) {
      for (const std::string_view part : parts) result.borrow(part);
      return result;
    }
    const Site& site = found->second;
    auto input = site.inputs.begin();
    auto output = program_.bodies[site.body].outputs.begin();
    auto info = site.value_infos.begin();
    auto parent = site.parents.begin();
    const auto change = [&](std::uint32_t field, std::string_view bytes, Rope& out) {
      if (field == graph_proto::kInput) return describe(*input++, field, bytes, out);
      if (field == graph_proto::kOutput) return describe(*output++, field, bytes, out);
      if (field == graph_proto::kValueInfo) return describe(*info++, field, bytes, out);
      if (parent == site.parents.end() || *parent != bytes.data()) return false;
      ++parent;
      put_message(out, field, node(bytes));
      return true;
    };
    std::size_t untouched = site.parents.empty() ? site.undeclared_start : 0;
    for (const std::string_view part : parts) {
      result.borrow(part.substr(0, untouched));
      result.append(rewrite(part.substr(std::exchange(untouched, 0)), change));
    }
    add_value_infos(site, result);
    return result;
  }

  Rope node(std::string_view message) {
    return rewrite(message, [&](std::uint32_t field, std::string_view bytes, Rope& out) {
      if (field == node_proto::kAttribute) put_message(out, field, attribute(bytes));
      return field == node_proto::kAttribute;
    });
  }

  Rope attribute(std::string_view message) {
    using namespace attribute_proto;
    const Messages parts = find_all(message, kGraph);
    return rewrite(message, [&](std::uint32_t field, std::string_view bytes, Rope& out) {
      if (field == kGraph) put_graph(out, field, bytes, parts);
      if (field == kGraphs) put_graph(out, field, bytes, {bytes});
      return field == kGraph || field == kGraphs;
    });
  }

  /// Writes a `ValueInfoProto` anew, unless it is to stay as it is.
  bool describe(ValueId id, std::uint32_t field, std::string_view info, Rope& out) {
    if (id == kNoId) return false;
    const std::string_view old_type = find_message(info, value_info_proto::kType, room_);
    const std::string_view type = revised_type(id, field, old_type);
    if (type.empty() || type == old_type) return false;
    std::string revised;
    put_bytes(revised, value_info_proto::kName, program_.values[id].name);
    put_bytes(revised, value_info_proto::kType, type);
    const char* start = info.data();
    for (Fields fields(info); fields.next(); start = fields.position()) {
      const std::uint32_t kind = fields.field();
      fields.skip();
      if (kind != value_info_proto::kName && kind != value_info_proto::kType) {
        revised.append(start, fields.position());
      }
    }
    std::string whole;
    put_bytes(whole, field, revised);
    count_written(whole.size());
    out.own(whole);
    return true;
  }

  std::string_view revised_type(ValueId id, std::uint32_t field, std::string_view old_type) {
    const Program::Value& value = program_.values[id];
    const Findings::Entry& entry = findings_.entry_of(id);
    const bool outdated = findings_.values[id].outdated;
    const bool is_ours = value.producer != kNoId || field == graph_proto::kOutput;
    if (entry.status == Status::Unreached || (!is_ours && !outdated)) return {};
    const GivenTypeId declared = value.is_input && value.body == kMainBody ? kNoId : value.declared;
    const auto [type, is_new] =
        revised_.try_emplace({findings_.values[id].entry, declared, old_type});
    if (is_new) type->second = encoder_.encode(revised_declaration(findings_, id), old_type);
    return type->second;
  }

  void add_value_infos(const Site& site, Rope& graph) {
    for (const std::vector<ValueId>* ids :
         {&program_.bodies[site.body].outputs, &site.value_infos}) {
      for (const ValueId id : *ids) {
        if (id != kNoId && program_.values[id].body == site.body) described_[id] = true;
      }
    }
    std::vector<NewInfo> infos;
    infos.reserve(program_.bodies[site.body].nodes.size());
    std::size_t size = 0;
    for (const NodeId node : program_.bodies[site.body].nodes) {
      for (const ValueId id : program_.outputs_of(program_.nodes[node])) {
        if (id == kNoId || described_[id]) continue;
        const NewInfo info{program_.values[id].name, type_field(id)};
        if (info.type_field.empty()) continue;
        infos.push_back(info);
        size += 1 + varint_size(info.size()) + info.size();
      }
    }
    count_written(size);
    char* out = graph.room(size);
    for (const NewInfo& info : infos) {
      out = write_varint(write_varint(out, graph_proto::kValueInfo), info.size());
      out = write_sized(write_varint(out, value_info_proto::kName), info.name);
      out = std::copy(info.type_field.begin(), info.type_field.end(), out);
    }
  }

  /// The `type` field for a value; empty if there is nothing to say.
  std::string_view type_field(ValueId id) {
    std::string_view& field = encoded_[findings_.values[id].entry];
    if (field.data() == nullptr) field = encode_field(findings_.type_of(id));
    return field;
  }

  std::string_view encode_field(const Type& type) {
    const std::string_view encoded = encoder_.encode(type);
    char* start = room_.allocate<char>(1 + protozero::max_varint_length + encoded.size());
    return {start, encoded.empty()
                       ? start
                       : write_sized(write_varint(start, value_info_proto::kType), encoded)};
  }

  const ModelFile& file_;
  const Sites& sites_;
  const Program& program_;
  const Findings& findings_;
  Spellings spellings_;
  TypeEncoder encoder_{&spellings_};
  Arena room_;
  /// By inferred type; null until it is needed.
  std::vector<std::string_view> encoded_;
  /// By inferred type, declared type and the bytes to replace, which repeated layers share.
  std::map<std::tuple<std::uint32_t, GivenTypeId, std::string_view>, std::string> revised_;
  /// The values that have an `output` or `value_info` field already.
  std::vector<bool> described_;
  std::size_t written_ = 0;
};

}  // namespace

Rope annotate_model(const ModelFile& file, const Sites& sites, const Findings& findings) {
  Rope model;
  try {
    model = Writer(file, sites, findings).model();
  } catch (const protozero::exception&) {
    fail_graph(Error::Kind::Malformed, "the model is corrupt: a declared type cannot be decoded");
  }
  check_size(file, model.size());
  return model;
}

}  // namespace dimly::detail::onnx
