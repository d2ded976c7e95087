// A node and its inputs in TensorFlow's own types, read from the text that backend.py writes.
#pragma once

#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tensorflow/core/framework/attr_value_util.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/public/version.h"

namespace recorder {

namespace tf = tensorflow;
using HandleData = std::vector<std::pair<tf::PartialTensorShape, tf::DataType>>;

struct Question {
  tf::NodeDef node;
  int version = TF_GRAPH_DEF_VERSION;
  std::vector<tf::PartialTensorShape> shapes;
  std::map<std::size_t, tf::Tensor> constants;
  std::vector<std::unique_ptr<HandleData>> handles;

  // One for each input, and null where it is no constant.
  std::vector<const tf::Tensor*> input_tensors() const {
    std::vector<const tf::Tensor*> tensors(shapes.size());
    for (const auto& [input, constant] : constants) tensors[input] = &constant;
    return tensors;
  }
};

// Reads "KIND TEXT", in protobuf's text format. That is slow, and the same values keep coming.
inline const tf::AttrValue& read_value(std::istream& line) {
  static std::map<std::string, tf::AttrValue> known;
  std::string text;
  std::getline(line >> std::ws, text);
  if (const auto found = known.find(text); found != known.end()) return found->second;
  const std::size_t space = text.find(' ');
  tf::AttrValue value;
  if (!tf::ParseAttrValue(text.substr(0, space), text.substr(space + 1), &value)) {
    throw std::invalid_argument(text);
  }
  return known[text] = value;
}

// Reads "RANK SIZE...", with -1 for what is unknown.
inline tf::PartialTensorShape read_shape(std::istream& line) {
  int rank = 0;
  line >> rank;
  if (rank < 0) return {};
  std::vector<int64_t> sizes(rank);
  for (int64_t& size : sizes) line >> size;
  return tf::PartialTensorShape(sizes);
}

inline tf::Tensor read_constant(std::istream& line, tf::Allocator& allocator) {
  tf::Tensor constant;
  if (!constant.FromProto(&allocator, read_value(line).tensor())) {
    throw std::invalid_argument("constant");
  }
  return constant;
}

// Takes in one of "op NAME", "version N", "attr NAME VALUE", "input SHAPE" and, for the input
// before it, "constant VALUE" or "holds SHAPE VALUE".
inline void read_line(std::istream& line, Question& question, tf::Allocator& allocator) {
  std::string word;
  line >> word;
  if (word == "op") {
    line >> *question.node.mutable_op();
  } else if (word == "version") {
    line >> question.version;
  } else if (word == "attr") {
    line >> word;
    (*question.node.mutable_attr())[word] = read_value(line);
  } else if (word == "input") {
    question.shapes.push_back(read_shape(line));
    question.handles.emplace_back();
  } else if (word == "constant") {
    question.constants[question.shapes.size() - 1] = read_constant(line, allocator);
  } else if (word == "holds") {
    auto& held = question.handles.back();
    if (!held) held = std::make_unique<HandleData>();
    const tf::PartialTensorShape shape = read_shape(line);
    held->emplace_back(shape, read_value(line).type());
  }
}

inline Question read_question(const char* text, tf::Allocator& allocator) {
  Question question;
  std::istringstream lines(text);
  std::istringstream words;
  for (std::string line; std::getline(lines, line);) {
    words.clear();
    words.str(line);
    read_line(words, question, allocator);
  }
  return question;
}

}  // namespace recorder
