#include "interpreter/formats/tensorflow/parts.hpp"

#include <fmt/format.h>

#include "interpreter/formats/tensorflow/values.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly::detail::tensorflow {
namespace {

void add_function(std::string_view function, GraphParts& parts) {
  const std::string_view name =
      find_bytes(find_bytes(function, function_def::kSignature), op_def::kName);
  const auto [entry, is_new] = parts.functions.emplace(name, function);
  if (!is_new && entry->second != function) {
    fail_graph(Error::Kind::Malformed, fmt::format("the function '{}' is defined twice", name));
  }
}

void add_graph(std::string_view graph, GraphParts& parts) {
  for (Fields fields(graph); fields.next();) {
    switch (fields.field()) {
      case graph_def::kNodes:
        parts.nodes.push_back(fields.bytes());
        break;
      case graph_def::kLibrary:
        for_each_bytes(fields.bytes(), graph_def::kFunctions,
                       [&](std::string_view function) { add_function(function, parts); });
        break;
      case graph_def::kVersions:
        parts.version = find_integer(fields.bytes(), graph_def::kProducer);
        break;
      default:
        fields.skip();
    }
  }
}

Messages tags_of(std::string_view meta) {
  return find_all(find_bytes(meta, meta_graph::kInfo), meta_graph::kTags);
}

/// Of the graphs that have all the tags, the one with the fewest others.
std::string_view choose_graph(const Messages& graphs, std::vector<std::string> wanted) {
  if (wanted.empty() && graphs.size() == 1) return graphs.front();
  if (wanted.empty()) wanted = {"serve"};
  std::optional<std::pair<std::size_t, std::string_view>> best;
  std::vector<std::string> offered;
  for (const std::string_view graph : graphs) {
    const Messages tags = tags_of(graph);
    const auto has = [&](std::string_view tag) { return std::ranges::count(tags, tag) != 0; };
    if (std::ranges::all_of(wanted, has) && (!best || tags.size() < best->first)) {
      best = {tags.size(), graph};
    }
    offered.push_back(fmt::format("[{}]", separated(tags, ", ")));
  }
  if (best) return best->second;
  fail_graph(Error::Kind::Usage, fmt::format("the model has no graph tagged [{}]; it has {}",
                                             separated(wanted, ", "), separated(offered, ", ")));
}

/// Null if none is asked for and the graph has none.
const Entry* choose_signature(const Entries& signatures, std::string_view wanted) {
  // Such as `__saved_model_init_op`, which names a node.
  const auto is_internal = [](const Entry& entry) { return entry.key.starts_with("__"); };
  std::vector<std::string_view> keys;
  for (const Entry& entry : signatures) {
    if (!is_internal(entry)) keys.push_back(entry.key);
  }
  if (wanted.empty() && keys.empty()) return nullptr;
  if (wanted.empty()) wanted = keys.size() == 1 ? keys.front() : "serving_default";
  if (std::ranges::count(keys, wanted) != 0) return find_entry(signatures, wanted);
  fail_graph(Error::Kind::Usage, fmt::format("the model has no signature '{}'; it has {}", wanted,
                                             keys.empty() ? "none" : separated(keys, ", ")));
}

void add_endpoints(const Entry& info, const Limits& limits, std::size_t depth,
                   std::vector<Endpoint>& endpoints) {
  using namespace tensor_info;
  if (depth > limits.nesting) fail_limit("types inside one another", "nesting", limits.nesting);
  const auto add = [&](std::string_view tensor, Type type) {
    if (!tensor.empty()) endpoints.push_back({info.key, tensor, std::move(type)});
  };
  const std::string_view shape = find_bytes(info.value, kShape);
  Type type = shape.data() != nullptr ? read_shape(shape, limits) : Type();
  type.dtype = dtype_of(find_integer(info.value, kDType));
  const std::string_view sparse = find_bytes(info.value, kSparse);
  add(find_bytes(sparse, kIndices), Type::tensor(ScalarType::Long, {{}, {}}));
  add(find_bytes(sparse, kValues), Type::tensor(type.dtype, {Dim()}));
  add(find_bytes(sparse, kDenseShape), Type::tensor(ScalarType::Long, {Dim()}));
  add(find_bytes(info.value, kName), std::move(type));
  for_each_bytes(find_bytes(info.value, kComposite), kComponents, [&](std::string_view component) {
    add_endpoints({info.key, component}, limits, depth + 1, endpoints);
  });
}

void add_meta_graph(std::string_view meta, const ModelFile& file, GraphParts& parts) {
  for_each_bytes(meta, meta_graph::kGraph, [&](auto graph) { add_graph(graph, parts); });
  parts.checkpoint_path =
      find_bytes(find_bytes(meta, meta_graph::kSaver), meta_graph::kSaverFilename);
  const Entries signatures = entries_of(meta, meta_graph::kSignatures);
  const Entry* signature = choose_signature(signatures, file.options.signature);
  if (signature == nullptr) return;
  parts.has_signature = true;
  for (const Entry& input : entries_of(signature->value, signature_def::kInputs)) {
    add_endpoints(input, file.limits, 0, parts.inputs);
  }
  for (const Entry& output : entries_of(signature->value, signature_def::kOutputs)) {
    add_endpoints(output, file.limits, 0, parts.outputs);
  }
}

}  // namespace

void settle(Entries& entries) {
  const auto is_unsettled = [](const Entry& a, const Entry& b) { return a.key >= b.key; };
  if (std::ranges::adjacent_find(entries, is_unsettled) == entries.end()) return;
  std::ranges::reverse(entries);
  std::ranges::stable_sort(entries, {}, &Entry::key);
  const auto is_repeat = [](const Entry& a, const Entry& b) { return a.key == b.key; };
  entries.erase(std::unique(entries.begin(), entries.end(), is_repeat), entries.end());
}

Entries entries_of(std::string_view message, std::uint32_t field) {
  Entries entries;
  for_each_bytes(message, field, [&](auto entry) { entries.push_back(entry_of(entry)); });
  settle(entries);
  return entries;
}

GraphParts split_file(const ModelFile& file, Container container) {
  const std::string_view bytes = file.source.bytes();
  GraphParts parts;
  if (container != Container::GraphDef) {
    const Messages graphs = container == Container::SavedModel
                                ? find_all(bytes, saved_model::kMetaGraphs)
                                : Messages{bytes};
    add_meta_graph(choose_graph(graphs, file.options.tags), file, parts);
  } else if (file.options.signature.empty() && file.options.tags.empty()) {
    add_graph(bytes, parts);
  } else {
    fail_graph(Error::Kind::Usage, "a GraphDef has no signatures or tags; a SavedModel has them");
  }
  return parts;
}

}  // namespace dimly::detail::tensorflow
