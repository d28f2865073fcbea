#include "pith/types/large_set.h"

#include <vector>

namespace pith {
namespace {

// A scan visits the words and then the integers. Its cursor stays below 2^53, which clients with
// only doubles need, and so cannot hold every integer:
//
//   below 2^32   a position in the table of words
//   2^51 + n     the nth integer from -2^50 on, up to 2^50
//   2^52 + n     the nth block of 8,192 integers, for all others
constexpr uint64_t kExactCursors = uint64_t{1} << 51;
constexpr uint64_t kBlockCursors = uint64_t{1} << 52;
constexpr uint64_t kFirstExact = (uint64_t{1} << 63) - kExactCursors / 2;
constexpr unsigned kBlockBits = 13;

uint64_t cursor_at(uint64_t value) {
  const auto number = value - kFirstExact;
  return number < kExactCursors ? kExactCursors + number : kBlockCursors + (value >> kBlockBits);
}

uint64_t value_at(uint64_t cursor) {
  if (cursor >= kBlockCursors) return (cursor - kBlockCursors) << kBlockBits;
  return kFirstExact + (cursor - kExactCursors);
}

}  // namespace

bool LargeSet::contains(Element member) const {
  if (member.is_integer()) return integers.contains(to_unsigned(member.integer()));
  return words.find(words.names().hashed(member.word())) != nullptr;
}

bool LargeSet::insert(Element member) {
  if (member.is_integer()) return integers.insert(to_unsigned(member.integer()));
  const HashedName name = words.names().hashed(member.word());
  if (words.find(name) != nullptr) return false;
  words.insert(name);
  return true;
}

bool LargeSet::erase(Element member) {
  if (member.is_integer()) return integers.erase(to_unsigned(member.integer()));
  const HashedName name = words.names().hashed(member.word());
  const RefSlot* slot = words.find(name);
  if (slot != nullptr) words.erase(name.hash, slot);
  return slot != nullptr;
}

void LargeSet::for_each(ElementSink sink) const {
  integers.visit(0, [&](uint64_t value) {
    sink(Element::of(to_signed(value)));
    return true;
  });
  words.for_each([&](std::string_view word, Ref) { sink(Element::of_word(word)); });
}

Element LargeSet::random(Random& random, NameBuffer& buffer) const {
  const uint64_t rank = random.below(size());
  if (rank < integers.size()) return Element::of(to_signed(integers.at(rank)));
  return Element::of_word(words.names().text(StoredName(words.table().random(random)), buffer));
}

uint64_t LargeSet::scan(uint64_t cursor, size_t count, ElementSink sink) const {
  size_t given = 0;
  if (cursor < kExactCursors) {
    cursor = words.scan(static_cast<uint32_t>(cursor), count, [&](std::string_view word, Ref) {
      sink(Element::of_word(word));
      ++given;
    });
    if (cursor != 0) return cursor;
    cursor = kBlockCursors;
  }
  uint64_t latest = 0;
  const bool finished = integers.visit(value_at(cursor), [&](uint64_t value) {
    cursor = cursor_at(value);
    if (given >= count && cursor != latest) return false;
    sink(Element::of(to_signed(value)));
    ++given;
    latest = cursor;
    return true;
  });
  return finished ? 0 : cursor;
}

Probe LargeSet::probe(Element member) const {
  if (!member.is_integer()) return {words.table(), words.names().hashed(member.word()).hash};
  integers.prefetch_for(to_unsigned(member.integer()));
  return {};
}

LargeSet LargeSet::clone() const {
  LargeSet copy(words.names());
  copy.integers = integers.clone();
  std::vector<NameTable::Entry> entries = words.entries();
  copy.words.assign_copies(entries);
  return copy;
}

void LargeSet::dismantle_some() {
  words.size() > 0 ? words.dismantle_some() : integers.dismantle_some();
}

}  // namespace pith
