#pragma once

#include <string_view>

#include "pith/base/clock.h"
#include "pith/base/random.h"
#include "pith/config/settings.h"
#include "pith/containers/names.h"
#include "pith/types/field_lists.h"
#include "pith/types/reclaimer.h"

namespace pith {

/// What all values of a server share. It must outlive them.
struct TypeContext {
  /// `entropy` keys the hash and seeds random choices.
  TypeContext(const Settings& current_settings, std::string_view entropy)
      : settings(current_settings), names(entropy), random(digest(entropy)) {}

  const Settings& settings;

  /// The time by which fields expire. The keyspace sets it.
  UnixMillis now = 0;

  Names names;
  FieldLists field_lists;
  Random random;
  Reclaimer reclaimer;
};

}  // namespace pith
