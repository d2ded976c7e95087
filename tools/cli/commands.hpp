// The commands. Each has its options here, its work in a file of its own, and its flags in
// main.cpp.
#pragma once

#include <cstdint>
#include <dimly/conformance.hpp>
#include <dimly/testing.hpp>
#include <string>
#include <vector>

#include "terminal.hpp"

namespace dimly::cli {

struct InferOptions {
  std::string op;
  std::string inputs;
  bool origins = false;
  bool trace = false;
  bool cost = false;
  bool json = false;
};
Exit run(const InferOptions& options, const Context& context);

struct TestOptions {
  std::vector<std::string> paths;
  std::string filter;
  std::string junit;
  std::vector<std::string> known_failures;
  /// 0 is one for each processor.
  unsigned jobs = 0;
  bool profile = false;
  bool update = false;
  bool coverage = false;
  std::string lcov;
  bool blur = false;
  BlurOptions blur_options;
};
Exit run(const TestOptions& options, const Context& context);

struct ModelOptions {
  std::vector<std::string> paths;
  std::string output;
  std::vector<std::string> inputs;
  std::vector<std::string> dims;
  std::vector<std::string> distinct;
  std::vector<std::string> explain;
  std::string signature;
  std::vector<std::string> tags;
  bool all = false;
  bool json = false;
  bool dot = false;
  bool strict = false;
  bool use_defaults = false;
  bool no_assume = false;
  bool trust_annotations = false;
  bool profile = false;
  bool cost = false;
  bool is_static = false;
  std::vector<std::string> expect;
  std::string html;
};
Exit run(const ModelOptions& options, const Context& context);

struct CheckOptions {
  std::vector<std::string> paths;
  bool strict = false;
};
Exit run(const CheckOptions& options, const Context& context);

struct FmtOptions {
  std::vector<std::string> paths;
  bool check = false;
};
Exit run(const FmtOptions& options, const Context& context);

struct DocOptions {
  std::string name;
  bool markdown = false;
};
Exit run(const DocOptions& options, const Context& context);

struct LspOptions {};
Exit run(const LspOptions& options, const Context& context);

struct ImportOptions {
  std::string file;
  std::string output;
  std::string pack = "tf";
};
Exit run(const ImportOptions& options, const Context& context);

struct OpsOptions {
  std::string pack;
};
Exit run(const OpsOptions& options, const Context& context);

}  // namespace dimly::cli
