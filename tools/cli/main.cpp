// Turns arguments into a command's options. CLI11 is slow to compile, so it stays in this file.
#include <CLI/CLI.hpp>
#include <dimly/version.hpp>

#include "commands.hpp"
#include "interpreter/platform/process.hpp"
#include "rules.hpp"

namespace dimly::cli {
namespace {

void declare(CLI::App& app, InferOptions& options) {
  app.add_option("op", options.op, "The op, such as 'tf.MatMul(transpose_a=true)'")->required();
  app.add_option("inputs", options.inputs, "Its inputs, such as '[b,3];float32[3,?]'");
  app.add_flag("--origins", options.origins, "Print what is passed through as in0 and d0_1");
  app.add_flag("--trace", options.trace, "Show the arm, the names and the facts beside the rule");
  app.add_flag("--cost", options.cost, "Also tell the op's FLOPs");
  app.add_flag("--json", options.json, "Print JSON");
}

void declare(CLI::App& app, TestOptions& options) {
  app.add_option("paths", options.paths, "*.infer files, *.shape files and folders")->required();
  app.add_option("--filter", options.filter, "Only cases with this in their test's or op's name");
  app.add_option("--junit", options.junit, "Also write a JUnit report; - is standard output")
      ->type_name("FILE");
  app.add_option("--known-failures", options.known_failures,
                 "Skip the failures that it lists; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("-j,--jobs", options.jobs, "Files to run at once; by default one a processor")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
  app.add_flag("--profile", options.profile, "Print the time and memory that each rule takes");
  app.add_flag("--coverage", options.coverage,
               "List the ops, arms and requires that no case reached");
  app.add_option("--lcov", options.lcov,
                 "Write the coverage in lcov's format; - is standard output")
      ->type_name("FILE");
  app.add_flag("--update", options.update, "Fill in or rewrite the expectations that fail");
  CLI::Option* blur = app.add_flag("--blur", options.blur,
                                   "Also run each case on less knowledge, and at other sizes");
  app.add_option("--seed", options.blur_options.seed, "Decides what --blur tries at random")
      ->needs(blur)
      ->type_name("N");
  app.add_option("--rounds", options.blur_options.rounds,
                 "Random tries for each case; 20 by default")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->needs(blur)
      ->type_name("N");
}

void declare(CLI::App& app, ModelOptions& options) {
  const auto repeated = [&](const char* flag, auto& values, const char* form, const char* help) {
    app.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
  };
  app.add_option("paths", options.paths, "Models and folders of them, or - for standard input")
      ->required();
  app.add_option("-o,--output", options.output,
                 "Write the model with its shapes; - is standard output")
      ->type_name("FILE");
  repeated("--input", options.inputs, "NAME=TYPE", "Replace an input's type: 'x=float32[n,3]'");
  repeated("--dim", options.dims, "NAME=SIZE",
           "Give a symbol a value, or check a range: batch=4, seq=1..4096");
  repeated("--distinct", options.distinct, "NAME",
           "Take the inputs' sizes of this name as unrelated");
  repeated("--explain", options.explain, "TENSOR", "Say how it got its shape, or where it lost it");
  app.add_option("--signature", options.signature, "Of a SavedModel; serving_default by default")
      ->type_name("KEY");
  repeated("--tag", options.tags, "TAG", "Choose a SavedModel's graph by its tags");
  app.add_flag("--all", options.all, "List every tensor, problem and op, and draw every node");
  CLI::Option* json = app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--dot", options.dot, "Print the graph for Graphviz")->excludes(json);
  app.add_option("--html", options.html,
                 "Write a page to explore the model in; - is standard output")
      ->type_name("FILE");
  app.add_flag("--cost", options.cost, "Print the parameters, the FLOPs and the peak of memory");
  app.add_flag("--strict", options.strict, "Also fail if a tensor is not resolved");
  app.add_flag("--static", options.is_static, "Also fail if a size is not a number");
  repeated("--expect", options.expect, "NAME=TYPE", "Also fail unless a tensor has this type");
  app.add_flag("--use-defaults", options.use_defaults,
               "Take inputs with initializers as constants");
  app.add_flag("--no-assume", options.no_assume, "Infer only what holds without any assumption");
  app.add_flag("--trust-annotations", options.trust_annotations,
               "Use a declared type wherever inference cannot tell");
  app.add_flag("--profile", options.profile,
               "Print the time that dimly, not the model, takes for each node");
}

void declare(CLI::App& app, CheckOptions& options) {
  app.add_option("paths", options.paths, "*.shape files and folders")->required();
  app.add_flag("--strict", options.strict, "Also fail if there is a warning");
}

void declare(CLI::App& app, FmtOptions& options) {
  app.add_option("paths", options.paths, "*.shape files, *.infer files and folders")->required();
  app.add_flag("--check", options.check, "Change nothing, and fail if a file needs formatting");
}

void declare(CLI::App& app, DocOptions& options) {
  app.add_option("name", options.name,
                 "Such as onnx.Gather@11 or broadcast; without one, the standard library");
  app.add_flag("--markdown", options.markdown, "Print Markdown");
}

void declare(CLI::App& app, LspOptions& /*options*/) {
  app.add_flag("--stdio")->description(
      "Accepted because some editors add it; there is no other mode");
  app.add_option("--clientProcessId", "Accepted too; the server ends when its input does")
      ->type_name("PID");
}

void declare(CLI::App& app, ImportOptions& options) {
  app.add_option("file", options.file, "A C++ file with TensorFlow-style shape tests")->required();
  app.add_option("-o,--output", options.output, "Write here, not to standard output")
      ->type_name("FILE");
  app.add_option("--pack", options.pack, "The pack of its ops; tf by default")->type_name("NAME");
}

void declare(CLI::App& app, OpsOptions& options) {
  app.add_option("pack", options.pack, "Only this pack, such as tf or onnx");
}

class CommandLine {
 public:
  CommandLine() {
    add_common_options(app_);
    app_.require_subcommand(0, 1);
    add<InferOptions>("infer", "Print the outputs of an op for these inputs");
    add<TestOptions>("test", "Run conformance cases and the examples of rules");
    add<ModelOptions>("model", "Infer the shape of every tensor of a model");
    add<CheckOptions>("check", "Report the mistakes in rule files, and warn of likely ones");
    add<FmtOptions>("fmt", "Format rule files and conformance files");
    add<DocOptions>("doc", "Show the signature, comment and rule of an op or a function");
    add<LspOptions>("lsp", "Serve an editor on standard input and output");
    add<OpsOptions>("ops", "List the ops that have rules");
    add<ImportOptions>("import", "Turn the INFER_OK tests of a C++ file into an *.infer file");
  }

  Exit run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
      print(app_.help());
      return Exit::Success;
    } catch (const CLI::CallForVersion& request) {
      print_line(request.what());
      return Exit::Success;
    } catch (const CLI::ParseError& mistake) {
      return report_usage(mistake.what() + help_hint());
    }
    if (!chosen_) {
      print_note(app_.help());
      return Exit::Trouble;
    }
    const Context context = ContextAutoSet(paths_named(rules_));
    // These two are how broken rules get mended.
    const bool needs_rules = !app_.got_subcommand("fmt") && !app_.got_subcommand("lsp");
    return context.errors.empty() || !needs_rules ? chosen_(context) : report(context.errors);
  }

 private:
  template <typename Options>
  void add(const char* name, const char* summary) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app_.add_subcommand(name, summary);
    // Declaring the options of all commands would take a quarter of the program's start.
    command.preparse_callback([this, &command, options](std::size_t /*arguments*/) {
      declare(command, *options);
      add_common_options(command);
    });
    command.callback([this, options] {
      chosen_ = [options](const Context& context) { return cli::run(*options, context); };
    });
  }

  void add_common_options(CLI::App& app) {
    const auto add_rules = [this](const std::string& path) { rules_.push_back(path); };
    app.add_option("--rules", "Load more rules, as DIMLY_PATH does; may be repeated")
        ->type_name("FILE|DIR")
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each(add_rules);
    app.set_version_flag("--version", "dimly " + std::string(version()), "Print the version");
  }

  std::string help_hint() const {
    const std::vector<CLI::App*> commands = app_.get_subcommands();
    return "; see 'dimly " + (commands.empty() ? "" : commands[0]->get_name() + ' ') + "--help'";
  }

  CLI::App app_{"Shape inference for tensor ops, from rules in a small language.", "dimly"};
  std::vector<std::string> rules_;
  std::function<Exit(const Context&)> chosen_;
};

}  // namespace
}  // namespace dimly::cli

int main(int argc, char** argv) {
  using namespace dimly::cli;
  dimly::prepare_process();
  try {
    return static_cast<int>(finish(CommandLine().run(argc, argv)));
  } catch (const std::bad_alloc&) {
    return static_cast<int>(report_usage("out of memory"));
  } catch (const std::exception& failure) {
    return static_cast<int>(report_usage(failure.what()));
  }
}
