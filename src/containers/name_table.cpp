#include "pith/containers/name_table.h"

#include <utility>

namespace pith {

NameTable::NameTable(NameTable&& other) noexcept
    : names_(other.names_),
      table_(std::move(other.table_)),
      ledger_(std::exchange(other.ledger_, memory::Ledger())) {}

NameTable::~NameTable() {
  while (size() > 0) dismantle_some();
}

RefSlot* NameTable::insert(const HashedName& name, size_t extra) {
  return insert(name, extra, *names_);
}

RefSlot* NameTable::insert(const HashedName& name, size_t extra, const HashTable::Owner& owner) {
  const StoredName stored = names_->acquire(name.text);
  const Ref block = ledger_.allocate(stored.stored_size() + extra);
  stored.write(memory::address(block));
  return table_.insert({block, name.hash}, owner);
}

char* NameTable::resize(RefSlot& slot, size_t extra) {
  const size_t name_size = StoredName(slot.get()).stored_size();
  slot.set(ledger_.reallocate(slot.get(), name_size, name_size + extra));
  return memory::address(slot.get()) + name_size;
}

void NameTable::free_block(Ref block) {
  names_->release(StoredName(block));
  ledger_.free(block);
}

void NameTable::erase(uint64_t hash, const RefSlot* slot) { erase(hash, slot, *names_); }

void NameTable::erase(uint64_t hash, const RefSlot* slot, const HashTable::Owner& owner) {
  const Ref block = slot->get();
  table_.erase(hash, slot, owner);
  free_block(block);
}

Ref NameTable::copy_block(Ref block) {
  const std::string_view original(memory::address(block), memory::capacity(block));
  names_->retain(StoredName(original.data()));
  const Ref copy = ledger_.allocate(original.size());
  copy_bytes(memory::address(copy), original);
  return copy;
}

void NameTable::insert_copy(const Entry& entry) {
  table_.insert({copy_block(entry.ref), entry.hash}, *names_);
}

void NameTable::assign_copies(std::span<Entry> entries) {
  for_each_prefetched(entries, [&](Entry& entry) { entry.ref = copy_block(entry.ref); });
  table_.assign(entries);
}

std::vector<NameTable::Entry> NameTable::entries() const {
  std::vector<Entry> all;
  all.reserve(size());
  table_.for_each_segment([&](std::span<Entry> segment) {
    names_->fill_hashes(segment);
    all.insert(all.end(), segment.begin(), segment.end());
    return true;
  });
  return all;
}

std::span<NameTable::Entry> NameTable::filter(std::span<Entry> entries, bool present) const {
  // Most absent names show it by their tag. Only the others need the names to be fetched.
  std::vector<Entry> suspects(entries.size() + 1);  // A block of ours, and the index of the entry.
  size_t count = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Ref first = table_.first_with_tag(entries[i].hash);
    suspects[count] = {first, i};
    count += first != Ref::kNull ? 1 : 0;
  }
  std::vector<uint8_t> is_here(entries.size());
  for_each_prefetched(std::span(suspects).first(count), [&](const Entry& suspect) {
    const Entry& entry = entries[suspect.hash];
    const auto matches = [&](Ref block) {
      return names_->equals(StoredName(block), StoredName(entry.ref));
    };
    is_here[suspect.hash] =
        matches(suspect.ref) || table_.find(entry.hash, matches) != nullptr ? 1 : 0;
  });
  size_t kept = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[kept] = entries[i];
    kept += (is_here[i] != 0) == present ? 1 : 0;
  }
  return entries.first(kept);
}

void NameTable::for_each(Sink sink) const {
  NameBuffer buffer;
  table_.for_each_segment([&](std::span<Entry> segment) {
    for_each_prefetched(segment, [&](const Entry& entry) {
      sink(names_->text(StoredName(entry.ref), buffer), entry.ref);
    });
    return true;
  });
}

uint32_t NameTable::scan(uint32_t cursor, size_t count, Sink sink) const {
  std::vector<Ref> blocks;
  cursor = table_.scan(cursor, count, *names_, blocks);
  NameBuffer buffer;
  for (const Ref block : blocks) sink(names_->text(StoredName(block), buffer), block);
  return cursor;
}

void NameTable::dismantle_some() {
  table_.dismantle_segment([&](std::span<Entry> segment) {
    for_each_prefetched(segment, [&](const Entry& entry) { free_block(entry.ref); });
  });
}

}  // namespace pith
