#include "pith/types/value.h"

#include "pith/types/box.h"
#include "pith/types/flat_string.h"
#include "pith/types/large_hash.h"
#include "pith/types/large_set.h"
#include "pith/types/small_hash.h"
#include "pith/types/sparse_string.h"

namespace pith {

const std::array<EncodingTraits, 64> kEncodingTraits = [] {
  std::array<EncodingTraits, 64> traits{};
  const auto of = [&](Encoding encoding) -> auto& { return traits[static_cast<size_t>(encoding)]; };
  of(Encoding::kStringInteger) = {"int"};
  of(Encoding::kStringEmbedded) = {"embstr"};
  of(Encoding::kStringInline) = {"raw"};
  of(Encoding::kStringFlat) = FlatString::kTraits;
  of(Encoding::kStringSparse) = Box<SparseString>::traits("raw");
  of(Encoding::kSetIntset) = {"intset"};
  of(Encoding::kSetListpack) = {"listpack"};
  of(Encoding::kSetLarge) = Box<LargeSet>::traits("hashtable");
  of(Encoding::kListListpack) = {"listpack"};
  of(Encoding::kListLarge) = kLargeListTraits;
  of(Encoding::kHashListpack) = {"listpack"};
  of(Encoding::kHashSharedNames) = SmallHash::kSharedNamesTraits;
  of(Encoding::kHashListpackEx) = of(Encoding::kHashListpackExpiring) = {"listpackex"};
  of(Encoding::kHashLarge) = of(Encoding::kHashLargeExpiring) = Box<LargeHash>::traits("hashtable");
  of(Encoding::kSortedSetListpack) = {"listpack"};
  of(Encoding::kSortedSetLarge) = kLargeSortedSetTraits;
  of(Encoding::kStream) = kStreamTraits;
  return traits;
}();

std::string_view name_of(Type type) {
  switch (type) {
    case Type::kString: return "string";
    case Type::kSet: return "set";
    case Type::kList: return "list";
    case Type::kHash: return "hash";
    case Type::kSortedSet: return "zset";
    case Type::kStream: return "stream";
  }
  return {};
}

}  // namespace pith
