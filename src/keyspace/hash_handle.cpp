#include "pith/keyspace/hash_handle.h"

namespace pith {
namespace {

// In a larger Hash, a command on a few fields leaves the others to the background.
constexpr size_t kQuickToSweep = 1024;

}  // namespace

void expire_named_fields(Database& database, const HashedName& key, RefSlot* slot,
                         FieldNames fields) {
  database.expire_fields(key, slot, [&](Hash& hash, FieldSink removed) {
    if (fields.words.empty() || hash.stored_count() <= kQuickToSweep) {
      while (hash.has_expired()) hash.expire_some(removed);
      return;
    }
    hash.for_each_of(fields.words, fields.step, [&](size_t i) {
      if (hash.expire(fields.words[i])) removed(fields.words[i]);
    });
  });
}

}  // namespace pith
