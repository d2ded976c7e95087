// A program of the build. It writes the C++ source that defines `shipped_files()`, and a depfile
// that lists what it read. A syntax error in a shipped rule therefore stops the build.
//
// Usage: embed ROOT OUTPUT DEPFILE
#include <dimly/limits.hpp>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <set>
#include <sstream>

#include "grammar/rules.hpp"

namespace {

namespace fs = std::filesystem;
using namespace dimly::grammar;

/// The rule files, and their folders, which change when a file is added.
std::set<fs::path> paths_under(const fs::path& root) {
  std::set<fs::path> paths;
  for (const char* folder : {"stdlib", "ops"}) {
    paths.insert(root / folder);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      const bool is_rules = entry.is_regular_file() && entry.path().extension() == ".shape";
      if (is_rules || entry.is_directory()) paths.insert(entry.path());
    }
  }
  return paths;
}

std::string text_of(const fs::path& path) {
  std::ifstream file;
  file.exceptions(std::ios::failbit);
  file.open(path, std::ios::binary);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return decode_text(bytes.str());
}

/// Octal escapes cannot swallow the digit after them, and an escaped `?` starts no trigraph.
void write_literal(std::ostream& out, std::string_view text) {
  out << "{\"";
  for (const char letter : text) {
    if (letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?') {
      out << letter;
    } else {
      out << '\\' << std::oct << std::setfill('0') << std::setw(3) << (letter & 0xFF) << std::dec;
    }
    if (letter == '\n') out << "\"\n\"";
  }
  out << "\", " << text.size() << '}';
}

std::vector<SyntaxTree> trees_of(const fs::path& path, std::string_view text) {
  Parsed<Syntax> parsed = parse_rules(text, text, dimly::Limits().nesting);
  if (!parsed.mistake) return std::move(parsed.trees);
  const Position at = position_of(text, parsed.mistake->at);
  throw std::runtime_error(path.string() + ':' + std::to_string(at.line) + ':' +
                           std::to_string(at.column) + ": error: " + parsed.mistake->message);
}

/// Gives the number of entries.
std::size_t write_index(std::ostream& out, std::string_view text, const SyntaxTree& declaration) {
  std::vector<DeclaredName> names = names_declared_by(declaration);
  if (declaration.kind == Syntax::Pack) {
    names.push_back({pack_name_of(declaration), 0, has_mark(declaration, "unchecked") ? 1U : 0U});
  }
  if (names.empty()) names.push_back({text.substr(0, 0)});
  for (const auto& [name, version, head] : names) {
    out << "{grammar::Syntax{" << static_cast<int>(declaration.kind) << '}';
    for (const std::string_view part : {declaration.text, name}) {
      out << ", {" << part.data() - text.data() << ", " << part.size() << '}';
    }
    out << ", " << head << ", " << version << "},\n";
  }
  return names.size();
}

void write_source(std::ostream& out, const fs::path& root, const std::set<fs::path>& paths) {
  std::ostringstream files;
  std::size_t names = 0;
  out << "#include \"interpreter/registry/shipped.hpp\"\nnamespace dimly::detail {\n"
      << "static constexpr ShippedName kIndex[] = {\n";
  for (const fs::path& path : paths) {
    if (fs::is_directory(path)) continue;
    const std::string text = text_of(path);
    const std::size_t first = names;
    for (const SyntaxTree& declaration : trees_of(path, text)) {
      names += write_index(out, text, declaration);
    }
    write_literal(files << '{', path.lexically_relative(root).generic_string());
    write_literal(files << ",\n", text);
    files << ", {kIndex + " << first << ", " << names - first << "U}},\n";
  }
  out << "};\nstatic constexpr ShippedFile kFiles[] = {\n"
      << files.str() << "};\nstd::span<const ShippedFile> shipped_files() { return kFiles; }\n}\n";
}

void write_make_name(std::ostream& out, const fs::path& path) {
  for (const char letter : path.generic_string()) {
    out << (letter == ' ' || letter == '#' ? "\\" : letter == '$' ? "$" : "") << letter;
  }
}

void write_depfile(std::ostream& out, const fs::path& output, const std::set<fs::path>& paths) {
  write_make_name(out, output);
  out << ':';
  for (const fs::path& path : paths) write_make_name(out << ' ', path);
  out << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: embed ROOT OUTPUT DEPFILE");
  const std::set<fs::path> paths = paths_under(argv[1]);
  std::ofstream source(argv[2], std::ios::binary);
  std::ofstream depfile(argv[3], std::ios::binary);
  write_source(source, argv[1], paths);
  write_depfile(depfile, argv[2], paths);
  if (!source.flush() || !depfile.flush()) throw std::runtime_error("cannot write the index");
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
