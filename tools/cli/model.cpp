// `dimly model`: infers models, and writes or shows the results.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <dimly/model.hpp>
#include <future>

#include "commands.hpp"
#include "interpreter/platform/files.hpp"
#include "interpreter/platform/process.hpp"
#include "json.hpp"
#include "model_report.hpp"
#include "model_review.hpp"
#include "read_ahead.hpp"
#include "rules.hpp"

namespace dimly::cli {
namespace {

namespace fs = std::filesystem;

/// Both a name and a type with contents may have a `=` in them.
Result<NamedType> parse_input(std::string_view flag, std::string_view text, const Limits& limits) {
  std::optional<Error> first_error;
  for (std::size_t at = text.find('='); at != std::string_view::npos; at = text.find('=', at + 1)) {
    Result<Type> type = Type::parse(text.substr(at + 1), limits);
    if (type) return NamedType{std::string(text.substr(0, at)), *std::move(type)};
    if (!first_error) first_error = type.error();
  }
  return first_error.value_or(
      Error{Error::Kind::Usage,
            fmt::format("{} takes NAME=TYPE, such as 'x=float32[batch,3]', not '{}'", flag, text)});
}

bool parse_size(std::string_view text, Sizes& sizes) {
  const std::size_t at = text.rfind('=');
  if (at == std::string_view::npos) return false;
  const std::int64_t size = number_in<std::int64_t>(text.substr(at + 1)).value_or(-1);
  sizes[std::string(text.substr(0, at))] = size;
  return size >= 0;
}

Result<GraphOptions> graph_options(const ModelOptions& options, const Limits& limits) {
  GraphOptions result{.use_defaults = options.use_defaults,
                      .profile = options.profile,
                      .assume = !options.no_assume,
                      .trust_annotations = options.trust_annotations,
                      .distinct = options.distinct};
  for (const std::string& text : options.inputs) {
    Result<NamedType> input = parse_input("--input", text, limits);
    if (!input) return input.error();
    result.inputs.push_back(*std::move(input));
  }
  for (const std::string& text : options.dims) {
    if (is_range(text) || parse_size(text, result.sizes)) continue;
    return Error{Error::Kind::Usage,
                 fmt::format("--dim takes NAME=SIZE, such as batch=4, not '{}'", text)};
  }
  return result;
}

Result<Questions> questions_in(const ModelOptions& options, const Limits& limits) {
  Questions questions{options.cost, options.is_static};
  for (const std::string& text : options.expect) {
    Result<NamedType> expected = parse_input("--expect", text, limits);
    if (!expected) return expected.error();
    questions.expected.push_back(*std::move(expected));
  }
  for (const std::string& text : options.dims) {
    if (!is_range(text)) continue;
    Result<SizeRange> range = parse_range(text);
    if (!range) return range.error();
    questions.ranges.push_back(*std::move(range));
  }
  return questions;
}

/// Why the page cannot be written where the options say, if it cannot.
std::optional<std::string> objection_to_page(const ModelOptions& options, const Paths& files) {
  if (options.html.empty()) return std::nullopt;
  if (files.size() > 1) return "--html shows one model, not several";
  std::error_code ignored;
  if (fs::equivalent(path_named(options.html), files[0], ignored))
    return "--html would overwrite the model";
  if (is_same_output(options.html, options.output)) return "--html and -o need a file each";
  return std::nullopt;
}

/// External data is looked for beside a model, and may be a link into where the model is.
bool finds_same_data(const fs::path& model, const fs::path& copy) {
  std::error_code ignored;
  const auto folder = [&](const fs::path& file) {
    return fs::absolute(file, ignored).parent_path();
  };
  const auto resolved = [&](const fs::path& file) { return folder(fs::canonical(file, ignored)); };
  return fs::equivalent(resolved(model), resolved(copy), ignored) &&
         fs::equivalent(folder(model), folder(copy), ignored);
}

/// Standard input, `-`, comes first.
Paths gather_models(std::vector<std::string> paths, std::vector<Error>& errors) {
  const bool reads_input = std::erase(paths, "-") != 0;
  Paths files = gather_files(paths, {FileKind::Model}, errors);
  if (reads_input) files.insert(files.begin(), "-");
  return files;
}

/// A line on standard error that lasts as long as this object, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(std::size_t done, std::size_t total) {
    constexpr std::size_t kWidth = 30;
    if (!shown_) return;
    std::fflush(stdout);
    const std::string bar(kWidth * done / total, '#');
    std::fputs(fmt::format("[{:.<{}}] {}/{}", bar, kWidth, done, total).c_str(), stderr);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  bool shown_ = is_terminal(stderr);
};

class ModelRun {
 public:
  ModelRun(const ModelOptions& options, GraphOptions graph_options, Questions questions,
           const Registry& registry, Paths files)
      : options_(options),
        graph_options_(std::move(graph_options)),
        questions_(std::move(questions)),
        registry_(registry),
        files_(std::move(files)),
        output_(claim_output(options.output)),
        page_(claim_output(options.html)) {}

  Exit run() {
    if (files_.size() == 1) return conclude(files_[0], infer(open(files_[0])));
    ReadAhead<Result<Model>> queue;
    std::atomic<bool> is_abandoned = false;
    // Its destructor waits for the thread. libc++ has `std::jthread` only from release 20.
    [[maybe_unused]] const std::future<void> reader = std::async(std::launch::async, [&] {
      for (std::size_t at = 0; at < files_.size() && !is_abandoned; ++at)
        queue.push(open(files_[at]));
      queue.close();
    });
    try {
      return run_queued(queue);
    } catch (...) {
      // The reader may be waiting for room.
      is_abandoned = true;
      while (queue.pop()) continue;
      throw;
    }
  }

 private:
  struct Inferred {
    ModelInference inference;
    bool has_external_data;
    ModelReview review;
  };

  Exit run_queued(ReadAhead<Result<Model>>& queue) {
    Exit status = Exit::Success;
    for (std::size_t at = 0; at < files_.size(); ++at) {
      std::optional<ProgressBar> bar(std::in_place, at, files_.size());
      const Result<Inferred> result = infer(queue.pop().value());
      bar.reset();
      if (result && !is_for_programs()) {
        print_line((at == 0 ? "" : "\n") + paint(Style::Bold, printable(files_[at].string())));
      }
      status = std::max(status, conclude(files_[at], result));
    }
    return status;
  }

  Result<Model> open(const fs::path& file) const {
    try {
      return Model::open(file == "-" ? "/dev/stdin" : file, registry_.limits(),
                         {.signature = options_.signature, .tags = options_.tags});
    } catch (const std::bad_alloc&) {
      return Error{Error::Kind::Limit, "out of memory"};
    }
  }

  Result<Inferred> infer(const Result<Model>& model) const {
    if (!model) return model.error();
    Result<ModelInference> inference = model->infer(registry_, graph_options_);
    if (!inference) return inference.error();
    const auto infer_at = [&](const Sizes& sizes) -> Result<GraphInference> {
      GraphOptions narrowed = graph_options_;
      narrowed.sizes.insert(sizes.begin(), sizes.end());
      Result<ModelInference> there = model->infer(registry_, narrowed);
      return there ? Result<GraphInference>(*std::move(there)) : there.error();
    };
    Result<ModelReview> review = review_model(*inference, questions_, infer_at);
    if (!review) return review.error();
    return Inferred{*std::move(inference), model->has_external_data(), *std::move(review)};
  }

  Exit conclude(const fs::path& file, const Result<Inferred>& result) const {
    if (!result) return fail(file, result.error());
    const ModelInference& inference = result->inference;
    Exit status = options_.output.empty() ? Exit::Success : write(file, *result);
    if (!page_.empty()) status = std::max(status, write_page(file, inference));
    status = std::max(status, show(file, inference, result->review));
    for (const FailedCheck& failure : result->review.failures) {
      print_note("error: " + printable(failure.message));
      status = std::max(status, Exit::Failure);
    }
    if (!inference.ok() || (options_.strict && !is_complete(inference)))
      status = std::max(status, Exit::Failure);
    return status;
  }

  Exit fail(const fs::path& file, Error error) const {
    if (error.kind != Error::Kind::Unreadable && (error.place.file.empty() || file == "-"))
      error.place.file = file.string();
    if (options_.json) {
      print_line(
          Members().add_text("file", file.string()).add("error", error_json(error)).object());
    }
    return report(error);
  }

  static bool is_complete(const GraphInference& inference) {
    const TensorCounts counts = count_tensors(inference);
    if (counts.resolved == counts.total) return true;
    print_note(fmt::format("error: {} not resolved, which --strict forbids",
                           counted(counts.total - counts.resolved, "tensor")));
    return false;
  }

  bool is_for_programs() const { return options_.json || options_.dot; }

  Exit show(const fs::path& file, const GraphInference& inference,
            const ModelReview& review) const {
    if (options_.json) print(model_json(inference, review, file.string(), files_.size() > 1));
    if (options_.dot) print(model_dot(inference, file.string(), options_.all));
    if (!is_for_programs() && options_.explain.empty()) {
      print(model_summary(inference, options_.all));
    } else {
      note(model_problems(inference, "", options_.all));
    }
    // Standard output must stay one document.
    const auto add = [&](const std::string& text) { is_for_programs() ? note(text) : print(text); };
    Exit status = Exit::Success;
    for (const std::string& name : options_.explain) {
      const Result<std::string> explanation = inference.explain(name);
      if (explanation) add(*explanation);
      if (!explanation) status = report(explanation.error());
    }
    add(review_text(options_.json ? ModelReview{.verdict = review.verdict} : review, options_.all));
    if (options_.profile) add(model_profile(inference));
    return status;
  }

  static void note(std::string_view lines) {
    if (!lines.empty()) print_note(lines.substr(0, lines.size() - (lines.ends_with('\n') ? 1 : 0)));
  }

  Exit write(const fs::path& file, const Inferred& result) const {
    const auto is_broken = [](const Problem& problem) {
      return problem.kind == Problem::Kind::BrokenConstraint;
    };
    if (std::ranges::any_of(result.inference.problems(), is_broken)) {
      print_note(fmt::format("error: '{}' is not written, as the model cannot run at these sizes",
                             printable(options_.output)));
      return Exit::Failure;
    }
    if (const std::optional<Error> error = result.inference.write(path_named(output_)))
      return report(*error);
    if (result.has_external_data && !finds_same_data(file, path_named(output_))) {
      print_note(fmt::format("warning: '{}' needs the model's external data files beside it",
                             printable(options_.output)));
    }
    if (const std::size_t count = result.inference.assumptions().size(); count != 0) {
      print_note(
          fmt::format("note: the shapes in '{}' rest on {}, recorded in its metadata; a run that "
                      "breaks one may go wrong, which --no-assume prevents",
                      printable(options_.output), counted(count, "assumption")));
    }
    return Exit::Success;
  }

  Exit write_page(const fs::path& file, const GraphInference& inference) const {
    const Box ranges = *named_ranges(inference, questions_.ranges);
    const Result<std::string> page = model_page(inference, file.filename().string(), ranges);
    const std::optional<Error> error = page ? write_file(path_named(page_), *page) : page.error();
    return error ? report(*error) : Exit::Success;
  }

  const ModelOptions& options_;
  const GraphOptions graph_options_;
  const Questions questions_;
  const Registry& registry_;
  const Paths files_;
  const std::string output_;
  const std::string page_;
};

}  // namespace

Exit run(const ModelOptions& options, const Context& context) {
  Result<GraphOptions> parsed = graph_options(options, context.registry.limits());
  if (!parsed) return report(parsed.error());
  Result<Questions> questions = questions_in(options, context.registry.limits());
  if (!questions) return report(questions.error());
  std::vector<Error> errors;
  Paths files = gather_models(options.paths, errors);
  const Exit status = report(errors);
  if (files.empty()) return errors.empty() ? report_usage("there is no model file there") : status;
  if (files.size() > 1 && !options.output.empty())
    return report_usage("-o takes the result of one model, not of several");
  if (is_standard_output(options.output) && is_terminal(stdout))
    return report_usage("a model is not written to a terminal; redirect standard output");
  if (const auto objection = objection_to_page(options, files)) return report_usage(*objection);
  return std::max(status, ModelRun(options, *std::move(parsed), *std::move(questions),
                                   context.registry, std::move(files))
                              .run());
}

}  // namespace dimly::cli
