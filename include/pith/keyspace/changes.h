#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pith/containers/names.h"

namespace pith {

/// What happened to a key. These are the events of Redis's keyspace notifications.
enum class Event : uint8_t {
  kDel,
  kExpire,
  kExpired,
  kPersist,
  kRenameFrom,
  kRenameTo,
  kMoveFrom,
  kMoveTo,
  kCopyTo,
  kFlush,  // These two are about a whole database, and have no key.
  kSwap,

  kSet,
  kSetRange,
  kAppend,
  kIncrBy,
  kIncrByFloat,
  kSetBit,

  kSadd,
  kSrem,
  kSpop,
  kSinterStore,
  kSunionStore,
  kSdiffStore,

  kLpush,
  kRpush,
  kLpop,
  kRpop,
  kLinsert,
  kLset,
  kLrem,
  kLtrim,
  kSortStore,

  kHset,
  kHdel,
  kHincrBy,
  kHincrByFloat,
  kHexpire,
  kHpersist,
  kHexpired,

  kZadd,
  kZincr,
  kZrem,
  kZremRangeByScore,
  kZremRangeByRank,
  kZremRangeByLex,
  kZpopMin,
  kZpopMax,
  kZinterStore,
  kZunionStore,
  kZdiffStore,
  kZrangeStore,
  kGeoSearchStore,
  kGeoRadiusStore,

  kPfadd,

  kXadd,
  kXtrim,
  kXdel,
  kXsetId,
  kXgroupCreate,
  kXgroupCreateConsumer,
  kXgroupDelConsumer,
  kXgroupDestroy,
  kXgroupSetId,
  kUnannounced,  // A change that Redis has no event for, such as an acknowledgement.
};

/// Whether the event comes from a deadline passing, not from a command.
constexpr bool is_expiry(Event event) {
  return event == Event::kExpired || event == Event::kHexpired;
}

struct Change {
  Event event;
  size_t database;
  std::string key;
};

/// The changes since the last commit. While nobody listens they are only counted.
class ChangeList {
 public:
  void add(Event event, size_t database, const HashedName& key) {
    ++total_;
    if (recording_ || (interests_ != 0 && interest_[key.hash % kInterestCells] != 0)) {
      record(event, database, key.text);
    }
  }

  /// A change to a whole database.
  void add(Event event, size_t database) {
    ++total_;
    record(event, database, {});
  }

  /// Has the changes to a key listed even while nobody listens to all. A few others may be too.
  void add_interest(uint64_t hash) {
    interest_.resize(kInterestCells);
    ++interest_[hash % kInterestCells];
    ++interests_;
  }
  void remove_interest(uint64_t hash) {
    --interest_[hash % kInterestCells];
    --interests_;
  }

  bool recording() const { return recording_; }
  void set_recording(bool recording) { recording_ = recording; }

  std::span<const Change> pending() const { return pending_; }
  void clear() { pending_.clear(); }

  /// How many changes there have ever been.
  uint64_t total() const { return total_; }

 private:
  [[gnu::noinline]] void record(Event event, size_t database, std::string_view key) {
    pending_.push_back({event, database, std::string(key)});
  }

  static constexpr size_t kInterestCells = size_t{1} << 17;

  bool recording_ = false;
  size_t interests_ = 0;
  std::vector<uint16_t> interest_;
  uint64_t total_ = 0;
  std::vector<Change> pending_;
};

}  // namespace pith
