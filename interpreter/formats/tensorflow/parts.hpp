// The graph of a file, and its signature, cut into their messages.
#pragma once

#include <map>

#include "interpreter/formats/format.hpp"
#include "interpreter/formats/tensorflow/schema.hpp"

namespace dimly::detail::tensorflow {

enum class Container : std::uint8_t { GraphDef, MetaGraph, SavedModel };

/// One tensor of a signature. A sparse or ragged value has several, all under its key.
struct Endpoint {
  std::string_view key;
  std::string_view tensor;
  Type type;
};

struct GraphParts {
  Messages nodes;
  /// The `FunctionDef`s by name.
  std::map<std::string_view, std::string_view> functions;
  std::int64_t version = 0;

  bool has_signature = false;
  std::vector<Endpoint> inputs;
  std::vector<Endpoint> outputs;
  /// The tensor that tells the saver its file, if there is one.
  std::string_view checkpoint_path;
};

/// The graph and the signature that the file's options choose. Throws a `GraphFailure`, or a
/// `protozero::exception`.
GraphParts split_file(const ModelFile& file, Container container);

/// Builds the program. Throws the same.
void link_program(const GraphParts& parts, const Limits& limits, const Registry& registry,
                  Program& program);

}  // namespace dimly::detail::tensorflow
