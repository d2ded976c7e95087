// The Language Server Protocol. nlohmann-json is slow to compile, so it stays in this file.
#include <algorithm>
#include <dimly/version.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "../cli/commands.hpp"
#include "connection.hpp"
#include "workspace.hpp"

namespace dimly::lsp {
namespace {

using Json = nlohmann::json;

/// Cases are run once typing has paused for this many milliseconds.
constexpr int kPause = 30;
constexpr std::size_t kMostChoices = 300;

/// Why a request has no result, with the protocol's codes.
struct Refusal {
  enum Code : std::int32_t {
    NotJson = -32700,
    InvalidRequest = -32600,
    UnknownMethod = -32601,
    InvalidParameters = -32602,
    NotInitialized = -32002,
    Failed = -32803,
  };
  Code code;
  std::string message;
};

template <typename T>
T value_of(Result<T> result) {
  if (!result) throw Refusal{Refusal::Failed, result.error().message};
  return *std::move(result);
}

Json json_of(Position position) {
  return {{"line", position.line}, {"character", position.character}};
}
Json json_of(Range range) { return {{"start", json_of(range.start)}, {"end", json_of(range.end)}}; }

Json markup(const std::string& text, bool is_markdown) {
  return {{"kind", is_markdown ? "markdown" : "plaintext"}, {"value", text}};
}

/// False if the client lists its formats at this place of its capabilities, and Markdown is none.
bool takes_markdown(const Json& parameters, const std::string& place) {
  const Json::json_pointer formats("/capabilities/textDocument/" + place);
  return !parameters.contains(formats) ||
         std::count(parameters[formats].begin(), parameters[formats].end(), "markdown") != 0;
}

Position position_in(const Json& position) {
  return {position.at("line").get<std::size_t>(), position.at("character").get<std::size_t>()};
}

int completion_kind(Definition::Kind kind) {
  // Class, function, enum, property, variable, module, enum member and keyword.
  constexpr int kCodes[] = {7, 3, 13, 10, 6, 9, 20, 14};
  return kCodes[static_cast<int>(kind)];
}

std::string hover_text(const Definition& definition, bool is_markdown) {
  const auto code = [&](const std::string& text) {
    return is_markdown ? "```shape\n" + text + "\n```" : text;
  };
  std::string text = code(definition.signature);
  if (!definition.comment.empty()) text += "\n\n" + definition.comment;
  if (definition.kind == Definition::Kind::Op) text += "\n\n" + code(definition.source);
  return text;
}

/// Deep nesting is dropped while parsing, since copying it would recurse.
Json parse_message(const std::string& text) {
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) {
    return static_cast<std::size_t>(depth) <= Limits().nesting;
  };
  return Json::parse(text, is_shallow, false);
}

class Server {
 public:
  explicit Server(const Context& context) : workspace_(context.rule_files) {}

  cli::Exit serve() {
    while (!has_exited_) {
      if (is_stale_ && !connection_.has_input(kPause)) publish_all();
      const auto message = connection_.receive();
      if (!message) return cli::report(message.error());
      if (!*message) break;
      handle(parse_message(message->value()));
    }
    return is_shut_down_ ? cli::Exit::Success : cli::Exit::Failure;
  }

 private:
  struct Document {
    /// As the workspace knows it.
    std::string name;
    /// As the editor has it, line ends included.
    std::string text;
    Json version;
  };

  static void send(Json message) {
    message["jsonrpc"] = "2.0";
    Connection::send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  static void refuse(const Json& id, const Refusal& refusal) {
    send({{"id", id},
          {"error", {{"code", static_cast<int>(refusal.code)}, {"message", refusal.message}}}});
  }

  void handle(const Json& message) {
    if (message.is_discarded()) return refuse(nullptr, {Refusal::NotJson, "this is not JSON"});
    if (!message.is_object())
      return refuse(nullptr, {Refusal::InvalidRequest, "expected an object"});
    if (message.contains("result") || message.contains("error")) return;
    const bool is_request = message.contains("id");
    try {
      const auto method = message.at("method").get<std::string>();
      const Json parameters = message.value("params", Json());
      if (!is_request) return notice(method, parameters);
      const Json result = answer(method, parameters);
      send({{"id", message["id"]}, {"result", result}});
    } catch (const Refusal& refusal) {
      if (is_request) refuse(message["id"], refusal);
    } catch (const Json::exception& mistake) {
      if (is_request) refuse(message["id"], {Refusal::InvalidParameters, mistake.what()});
    }
  }

  Json answer(const std::string& method, const Json& parameters) {
    if (method == "initialize") return initialize(parameters);
    if (!is_initialized_) throw Refusal{Refusal::NotInitialized, "'initialize' must come first"};
    if (is_shut_down_) throw Refusal{Refusal::InvalidRequest, "the server is shut down"};
    if (method == "textDocument/hover") return hover(parameters);
    if (method == "textDocument/definition") return definition(parameters);
    if (method == "textDocument/completion") return completion(parameters);
    if (method == "textDocument/formatting") return formatting(parameters);
    if (method != "shutdown") throw Refusal{Refusal::UnknownMethod, "unknown method " + method};
    publish_all();
    is_shut_down_ = true;
    return nullptr;
  }

  void notice(const std::string& method, const Json& parameters) {
    if (method == "exit") has_exited_ = true;
    if (!is_initialized_ || is_shut_down_) return;
    if (method == "textDocument/didOpen") open(parameters);
    if (method == "textDocument/didChange") change(parameters);
    if (method == "textDocument/didClose") close(parameters);
    if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles")
      is_stale_ = true;
  }

  Json initialize(const Json& parameters) {
    is_initialized_ = true;
    markdown_in_hovers_ = takes_markdown(parameters, "hover/contentFormat");
    markdown_in_choices_ =
        takes_markdown(parameters, "completion/completionItem/documentationFormat");
    constexpr int kWholeText = 1;
    const Json capabilities = {
        {"textDocumentSync", {{"openClose", true}, {"change", kWholeText}, {"save", true}}},
        {"hoverProvider", true},
        {"definitionProvider", true},
        {"completionProvider", {{"triggerCharacters", Json::array({".", "("})}}},
        {"documentFormattingProvider", true},
    };
    return {{"capabilities", capabilities},
            {"serverInfo", {{"name", "dimly"}, {"version", std::string(version())}}}};
  }

  // Keeping up with the editor

  static std::string uri_in(const Json& parameters) {
    return parameters.at("textDocument").at("uri").get<std::string>();
  }

  Document& document_in(const Json& parameters) {
    const auto found = documents_.find(uri_in(parameters));
    if (found == documents_.end() || workspace_.find(found->second.name) == nullptr) {
      throw Refusal{Refusal::InvalidParameters, "this document is not open"};
    }
    return found->second;
  }

  void open(const Json& parameters) {
    const Json& given = parameters.at("textDocument");
    const std::string path = path_of(uri_in(parameters));
    Document document{path_named(path).is_absolute() ? real_name(path_named(path)) : path,
                      given.at("text").get<std::string>(), given.value("version", Json())};
    // A buffer that was never saved has only its language to tell its kind.
    if (given.value("languageId", "") == "infer" &&
        kind_of_file(document.name) != FileKind::Cases) {
      document.name += ".infer";
    }
    store(documents_[uri_in(parameters)] = std::move(document));
  }

  void change(const Json& parameters) {
    Document& document = document_in(parameters);
    for (const Json& edit : parameters.at("contentChanges")) {
      const bool is_part = edit.contains("range");
      const std::size_t start =
          is_part ? offset_of(document.text, position_in(edit["range"].at("start"))) : 0;
      const std::size_t end = is_part
                                  ? offset_of(document.text, position_in(edit["range"].at("end")))
                                  : document.text.size();
      document.text.replace(start, std::max(start, end) - start,
                            edit.at("text").get<std::string>());
    }
    document.version = parameters["textDocument"].value("version", Json());
    store(document);
  }

  void store(const Document& document) {
    workspace_.set({document.name, grammar::decode_text(document.text)});
    is_stale_ = true;
  }

  void close(const Json& parameters) {
    workspace_.close(document_in(parameters).name);
    documents_.erase(uri_in(parameters));
    publish({{"uri", uri_in(parameters)}, {"diagnostics", Json::array()}});
    is_stale_ = true;
  }

  // Diagnostics

  static void publish(const Json& parameters) {
    send({{"method", "textDocument/publishDiagnostics"}, {"params", parameters}});
  }

  /// A change to one file may mend or break any other.
  void publish_all() {
    if (!std::exchange(is_stale_, false)) return;
    for (const auto& [uri, document] : documents_) {
      const SourceFile* file = workspace_.find(document.name);
      if (file == nullptr) continue;
      Json parameters = {{"uri", uri}, {"diagnostics", Json::array()}};
      if (document.version.is_number()) parameters["version"] = document.version;
      for (const Problem& problem : workspace_.problems_of(*file)) {
        parameters["diagnostics"].push_back(diagnostic(problem));
      }
      publish(parameters);
    }
  }

  Json diagnostic(const Problem& problem) const {
    Json result = {{"range", json_of(problem.range)},
                   {"severity", problem.is_warning ? 2 : 1},
                   {"source", "dimly"},
                   {"message", problem.message}};
    if (problem.cause && path_named(problem.cause->place.file).is_absolute()) {
      result["relatedInformation"].push_back(
          {{"location", location(problem.cause->place)}, {"message", problem.cause->message}});
    }
    return result;
  }

  Json location(const Place& place) const {
    const auto is_named = [&](const auto& entry) { return entry.second.name == place.file; };
    const auto open = std::ranges::find_if(documents_, is_named);
    return {
        {"uri", open != documents_.end() ? open->first
                                         : uri_of(value_of(workspace_.path_to_show(place.file)))},
        {"range", json_of(range_of(place))}};
  }

  // Requests

  const SourceFile& file_in(const Json& parameters) {
    return *workspace_.find(document_in(parameters).name);
  }

  std::optional<Definition> definition_in(const Json& parameters) {
    const SourceFile& file = file_in(parameters);
    const std::size_t offset = offset_of(file.text, position_in(parameters.at("position")));
    return workspace_.catalog_for(file).definition_at(file, offset);
  }

  Json hover(const Json& parameters) {
    const std::optional<Definition> found = definition_in(parameters);
    if (!found) return nullptr;
    return {{"contents", markup(hover_text(*found, markdown_in_hovers_), markdown_in_hovers_)}};
  }

  Json definition(const Json& parameters) {
    const std::optional<Definition> found = definition_in(parameters);
    return found && found->place.line > 0 ? location(found->place) : Json();
  }

  Json completion(const Json& parameters) {
    const SourceFile& file = file_in(parameters);
    const std::size_t offset = offset_of(file.text, position_in(parameters.at("position")));
    const auto [start, choices] = workspace_.catalog_for(file).complete(file, offset);
    const Json range =
        json_of(Range{position_of(file.text, start), position_of(file.text, offset)});
    Json items = Json::array();
    for (const Definition& choice :
         std::span(choices).first(std::min(choices.size(), kMostChoices))) {
      items.push_back({{"label", choice.name},
                       {"kind", completion_kind(choice.kind)},
                       {"detail", choice.signature},
                       {"documentation", markup(choice.comment, markdown_in_choices_)},
                       {"textEdit", {{"range", range}, {"newText", choice.name}}}});
    }
    return {{"isIncomplete", choices.size() > kMostChoices}, {"items", items}};
  }

  /// A file with a syntax error stays as it is; its diagnostics say why.
  Json formatting(const Json& parameters) {
    const SourceFile& file = file_in(parameters);
    const Result<std::string> formatted = format_source(file);
    if (!formatted && formatted.error().place.line > 0) return nullptr;
    const std::string text = value_of(formatted);
    if (text == file.text) return Json::array();
    const std::string& written = document_in(parameters).text;
    const Range whole{{}, position_of(written, written.size())};
    return Json::array(
        {{{"range", json_of(whole)}, {"newText", grammar::with_line_ends_of(written, text)}}});
  }

  Connection connection_;
  Workspace workspace_;
  /// By URI.
  std::map<std::string, Document> documents_;
  bool markdown_in_hovers_ = false;
  bool markdown_in_choices_ = false;
  bool is_initialized_ = false;
  bool is_stale_ = false;
  bool is_shut_down_ = false;
  bool has_exited_ = false;
};

}  // namespace
}  // namespace dimly::lsp

namespace dimly::cli {

Exit run(const LspOptions& /*options*/, const Context& context) {
  for (const Error& error : context.errors) report(error);
  return lsp::Server(context).serve();
}

}  // namespace dimly::cli
