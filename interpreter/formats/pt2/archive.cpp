#include "interpreter/formats/pt2/archive.hpp"

#include <minizip/unzip.h>

#include "interpreter/formats/constants.hpp"

namespace dimly::detail::pt2 {
namespace {

/// A snapshot as the file that minizip reads, which loads only what that asks for.
struct Cursor {
  Snapshot& source;
  std::uint64_t position = 0;
  /// Where the file is taken to start.
  std::uint64_t origin = 0;
  /// Bytes that are read in place of the file's own, from a position on.
  std::string patch = {};
  std::uint64_t patch_start = 0;

  static Cursor& of(void* stream) { return *static_cast<Cursor*>(stream); }

  static uLong read(void* /*opaque*/, void* stream, void* buffer, uLong size) {
    Cursor& cursor = of(stream);
    const std::string_view part = cursor.source.bytes().substr(cursor.position, size);
    cursor.source.load(part);
    char* bytes = static_cast<char*>(buffer);
    part.copy(bytes, part.size());
    for (std::size_t at = 0; at < part.size() && !cursor.patch.empty(); ++at) {
      const std::uint64_t place = cursor.position + at - cursor.patch_start;
      if (place < cursor.patch.size()) bytes[at] = cursor.patch[place];
    }
    cursor.position += part.size();
    return part.size();
  }

  static long seek(void* /*opaque*/, void* stream, ZPOS64_T offset, int whence) {
    Cursor& cursor = of(stream);
    const std::uint64_t end = cursor.source.bytes().size();
    const std::uint64_t start = whence == ZLIB_FILEFUNC_SEEK_SET   ? cursor.origin
                                : whence == ZLIB_FILEFUNC_SEEK_CUR ? cursor.position
                                                                   : end;
    if (start > end || offset > end - start) return -1;
    cursor.position = start + offset;
    return 0;
  }

  zlib_filefunc64_def functions() {
    return {.zopen64_file = [](void* opaque, const void*, int) { return opaque; },
            .zread_file = read,
            .zwrite_file = nullptr,
            .ztell64_file = [](void*, void* stream) { return ZPOS64_T{of(stream).position}; },
            .zseek64_file = seek,
            .zclose_file = [](void*, void*) { return 0; },
            .zerror_file = [](void*, void*) { return 0; },
            .opaque = this};
  }
};

[[noreturn]] void fail_damaged(const std::string& how) {
  fail_graph(Error::Kind::Malformed, "the zip archive is damaged: " + how);
}

/// The data of zip64's field, among extra fields that each start with an id and a length.
std::string_view zip64_field(std::string_view fields) {
  while (fields.size() >= 4) {
    const std::string_view data = fields.substr(4, little_endian(fields.substr(2, 2)));
    if (little_endian(fields.substr(0, 2)) == 1) return data;
    fields.remove_prefix(4 + data.size());
  }
  return {};
}

struct Entry {
  std::string name;
  unz64_file_pos place;
  unz_file_info64 info;
};

class Archive {
 public:
  explicit Archive(Snapshot& source) : cursor_{source} {
    zlib_filefunc64_def functions = cursor_.functions();
    zip_.reset(unzOpen2_64("", &functions));
    if (!zip_) fail_damaged("it has no directory at its end, and may have been cut short");
  }

  template <typename Visit>
  void for_each_entry(const Limits& limits, Visit visit) {
    std::size_t count = 0;
    for (int status = unzGoToFirstFile(zip_.get()); status != UNZ_END_OF_LIST_OF_FILE;
         status = unzGoToNextFile(zip_.get())) {
      if (++count > limits.list_length)
        fail_limit("files in an archive", "list_length", limits.list_length);
      if (status != UNZ_OK) fail_damaged("its directory cannot be read");
      visit(current_entry());
      // minizip takes a count of 65,535 for no count, and would read on past the last.
      if (count == entry_count()) break;
    }
  }

  std::string unpack(const Entry& listed, const Limits& limits) {
    const Entry entry = go_to(listed);
    check_program_size(entry.info.uncompressed_size, limits);
    // Deflate cannot do better, so a false size takes no memory.
    constexpr std::uint64_t kBestRatio = 1032;
    const std::uint64_t size = entry.info.uncompressed_size;
    if (size / kBestRatio > cursor_.source.bytes().size() ||
        unzOpenCurrentFile(zip_.get()) != UNZ_OK) {
      fail_damaged("'" + entry.name + "' cannot be unpacked; it must be stored or deflated");
    }
    std::string bytes;
    bytes.reserve(size + kJsonPadding);
    bytes.resize(size);
    const int count = unzReadCurrentFile(zip_.get(), bytes.data(), static_cast<unsigned>(size));
    if (unzCloseCurrentFile(zip_.get()) != UNZ_OK || std::cmp_not_equal(count, size)) {
      fail_damaged("'" + entry.name + "' does not match its size and checksum");
    }
    return bytes;
  }

 private:
  /// With this much room after the text, the parser need not copy it.
  static constexpr std::size_t kJsonPadding = 64;

  /// minizip 1.1, which Debian 12 has, finds a zip64 directory but overlooks the 64-bit sizes and
  /// offset of an entry. So it is shown the entry in 32 bits, at the start of the file.
  Entry go_to(const Entry& entry) {
    // The layout of a directory's record, in the order of zip64's field.
    constexpr std::size_t kSize = 24, kPackedSize = 20, kOffset = 42, kName = 46;
    constexpr std::uint64_t kElsewhere = 0xffffffff;
    const std::string_view record = cursor_.source.bytes().substr(entry.place.pos_in_zip_directory);
    const std::size_t extra = kName + entry.info.size_filename;
    if (record.size() < extra) fail_damaged("its directory cannot be read");
    cursor_.source.load(record.substr(0, extra + entry.info.size_file_extra));
    std::string_view wide = zip64_field(record.substr(extra, entry.info.size_file_extra));
    cursor_.patch = record.substr(0, kName);
    cursor_.patch_start = entry.place.pos_in_zip_directory;
    std::uint64_t origin = 0;
    for (const std::size_t field : {kSize, kPackedSize, kOffset}) {
      if (little_endian(record.substr(field, 4)) != kElsewhere || wide.size() < 8) continue;
      const std::uint64_t value = little_endian(wide.substr(0, 8));
      wide.remove_prefix(8);
      if (field == kOffset) origin = value;
      const std::uint64_t narrow = field == kOffset ? 0 : std::min(value, kElsewhere - 1);
      for (unsigned at = 0; at < 4; ++at)
        cursor_.patch[field + at] = static_cast<char>(narrow >> 8 * at);
    }
    if (unzGoToFilePos64(zip_.get(), &entry.place) != UNZ_OK)
      fail_damaged("its directory cannot be read");
    Entry narrowed = current_entry();
    cursor_.patch.clear();
    cursor_.origin = origin;
    return narrowed;
  }

  std::uint64_t entry_count() {
    unz_global_info64 info = {};
    unzGetGlobalInfo64(zip_.get(), &info);
    return info.number_entry;
  }

  Entry current_entry() {
    // A top folder and a model each have a file's name, of at most 255 bytes.
    std::array<char, 1024> name = {};
    Entry entry = {};
    if (unzGetCurrentFileInfo64(zip_.get(), &entry.info, name.data(), name.size() - 1, nullptr, 0,
                                nullptr, 0) != UNZ_OK ||
        unzGetFilePos64(zip_.get(), &entry.place) != UNZ_OK) {
      fail_damaged("its directory cannot be read");
    }
    entry.name = name.data();
    return entry;
  }

  Cursor cursor_;
  std::unique_ptr<void, int (*)(unzFile)> zip_{nullptr, unzClose};
};

/// What the names in an archive tell of it.
class Survey {
 public:
  void note(const Entry& entry) {
    const std::string_view path = std::string_view(entry.name).substr(entry.name.find('/') + 1);
    // The second is where PyTorch had it up to 2.7.
    const bool is_usual = path == "models/model.json" || path == "serialized_exported_program.json";
    if (is_usual) usual_ = entry;
    if (path.starts_with("models/") && path.ends_with(".json") && ++named_count_ == 1)
      named_ = entry;
    has_pickle_ |= path == "data.pkl";
    has_script_ |= path == "constants.pkl";
    has_binary_ |= path.starts_with("data/aotinductor/");
  }

  const Entry& program() const {
    if (usual_) return *usual_;
    if (named_ && named_count_ == 1) return *named_;
    fail_graph(Error::Kind::Malformed, complaint());
  }

 private:
  std::string complaint() const {
    const std::string how =
        "torch.export.save(torch.export.export(model, example_inputs), \"model.pt2\")";
    if (named_) {
      return "the archive has " + std::to_string(named_count_) + " programs, such as '" +
             named_->name + "', and none is called 'model'; unzip it and pass one of those files";
    }
    if (has_script_) {
      return "it is a TorchScript file, which is not read; export the module that it was made "
             "from with " +
             how;
    }
    if (has_pickle_) {
      return "it is a checkpoint from torch.save, which has weights but no graph; load it into its "
             "model, and export that with " +
             how;
    }
    if (has_binary_) {
      return "it is an AOTInductor package, which has compiled code but no graph; use " + how;
    }
    return "it is a zip archive with no exported PyTorch program in it";
  }

  std::optional<Entry> usual_;
  std::optional<Entry> named_;
  std::size_t named_count_ = 0;
  bool has_pickle_ = false;
  bool has_script_ = false;
  bool has_binary_ = false;
};

}  // namespace

void check_program_size(std::uint64_t bytes, const Limits& limits) {
  // Parsing takes up to this many times the text's memory. minizip counts in an `int`.
  constexpr std::size_t kExpansion = 16;
  const std::size_t most =
      std::min<std::size_t>(limits.model_bytes / kExpansion, std::numeric_limits<int>::max());
  if (bytes > most) fail_limit("bytes in an exported graph", "model_bytes", most);
}

std::string unpack_program(Snapshot& source, const Limits& limits) {
  Archive archive(source);
  Survey survey;
  archive.for_each_entry(limits, [&](const Entry& entry) { survey.note(entry); });
  return archive.unpack(survey.program(), limits);
}

}  // namespace dimly::detail::pt2
