// Walking a HashTable: scans, random choice and the search for what is due.

#include <algorithm>

#include "pith/containers/hash_table.h"

namespace pith {

void HashTable::gather(const HashBucket& bucket, std::vector<Entry>& entries) {
  for (uint32_t slots = bucket.occupied(); slots != 0; slots &= slots - 1) {
    entries.emplace_back().ref = bucket.refs[static_cast<size_t>(std::countr_zero(slots))].get();
  }
}

void HashTable::gather(const Node& segment, std::vector<Entry>& entries) {
  // Every slot is copied and only occupied ones are kept, which needs no unpredictable branch.
  size_t size = entries.size();
  entries.resize(size + segment.count + 1);
  for (const HashBucket& bucket : std::span(segment.buckets(), segment.bucket_count)) {
    for (unsigned slot = 0; slot < HashBucket::kSlots; ++slot) {
      entries[size].ref = bucket.refs[slot].get();
      size += bucket.tags[slot] != 0 ? 1 : 0;
    }
  }
  entries.pop_back();
}

bool HashTable::visit_below(const Node& node, std::vector<Entry>& entries, Visitor visit) {
  if (!node.is_directory()) {
    entries.clear();
    gather(node, entries);
    return visit(entries);
  }
  for (size_t i = 0; i < kDirectorySize; i += node.children()[i].width()) {
    if (!visit_below(node.children()[i], entries, visit)) return false;
  }
  return true;
}

bool HashTable::for_each_segment(Visitor visit) const {
  std::vector<Entry> entries;
  return size_ == 0 || visit_below(root_, entries, visit);
}

uint32_t HashTable::scan(uint32_t cursor, size_t count, const Owner& owner,
                         std::vector<Ref>& found) const {
  if (size_ == 0) return 0;
  const size_t before = found.size();
  std::vector<Entry> entries;
  do {
    const Node& segment = segment_at(cursor);
    const HashBucket* const buckets = segment.buckets();
    const uint32_t first = segment.home(cursor);
    uint32_t end = first;
    entries.clear();
    while (end < segment.bucket_count &&
           (found.size() - before + entries.size() < count || buckets[end].occupied() == 0)) {
      gather(buckets[end++], entries);
    }
    // Entries whose home is in the range may have overflowed past it.
    for (uint32_t last = end - 1; buckets[last].overflow != 0 && segment.after(last) != first;) {
      last = segment.after(last);
      gather(buckets[last], entries);
    }

    const uint64_t length = uint64_t{1} << (32 - segment.depth);
    const uint64_t stop =
        (cursor & ~(length - 1)) + (end * length + segment.bucket_count - 1) / segment.bucket_count;
    owner.fill_hashes(entries);
    for (const Entry& entry : entries) {
      const uint32_t position = position_of(entry.hash);
      if (position >= cursor && position < stop) found.push_back(entry.ref);
    }
    cursor = static_cast<uint32_t>(stop);
  } while (cursor != 0 && found.size() - before < count);
  return cursor;
}

Ref HashTable::random(Random& random) const {
  const Node* node = &root_;
  for (uint64_t rank = random.below(size_); node->is_directory();) {
    for (node = node->children(); rank >= node->count; ++node) rank -= node->count;
  }
  // More than a fifth of a segment's slots are occupied, but for the smallest ones.
  while (true) {
    const uint64_t slot = random.below(uint64_t{node->bucket_count} * HashBucket::kSlots);
    const HashBucket& bucket = node->buckets()[slot / HashBucket::kSlots];
    if (bucket.tags[slot % HashBucket::kSlots] != 0) {
      return bucket.refs[slot % HashBucket::kSlots].get();
    }
  }
}

void HashTable::collect_due_below(Node& node, Due now, const Owner& owner,
                                  std::vector<Entry>& due) {
  Due earliest = kNeverDue;
  if (node.is_directory()) {
    bool collected = false;
    for (Node& child : std::span(node.children(), kDirectorySize)) {
      if (!collected && child.due < now) {
        collect_due_below(child, now, owner, due);
        collected = true;
      }
      earliest = std::min(earliest, child.due);
    }
    node.due = earliest;
    return;
  }

  const std::span buckets(node.buckets(), node.bucket_count);
  std::vector<Entry> entries;
  for (const HashBucket& bucket : buckets) {
    if (bucket.due(node.due) < now) gather(bucket, entries);
  }
  owner.fill_dues(entries);

  const size_t before = due.size();
  auto entry = entries.begin();
  for (HashBucket& bucket : buckets) {
    Due next = bucket.due(node.due);
    if (next < now) {
      next = kNeverDue;
      for (const auto end = entry + std::popcount(bucket.occupied()); entry != end; ++entry) {
        if (entry->due < now) {
          due.push_back(*entry);
        } else {
          next = std::min(next, entry->due);
        }
      }
      bucket.set_due(next);
    }
    earliest = std::min(earliest, next);
  }
  node.due = earliest;
  owner.fill_hashes(std::span(due).subspan(before));
}

void HashTable::collect_due(Due now, const Owner& owner, std::vector<Entry>& due) {
  if (has_due(now)) collect_due_below(root_, now, owner, due);
}

}  // namespace pith
