#include "pith/commands/all_commands.h"

#include <memory>

namespace pith {

const CommandTable& all_commands() {
  static const std::unique_ptr<const CommandTable> kTable = [] {
    auto table = std::make_unique<CommandTable>();
    for (const auto add : {
             add_string_commands,      add_string_set_commands, add_counter_commands,
             add_bitmap_commands,      add_bit_field_commands,  add_set_commands,
             add_set_algebra_commands, add_list_commands,       add_list_pop_commands,
             add_hash_commands,        add_sorted_set_commands, add_hyperloglog_commands,
             add_geo_commands,         add_stream_commands,     add_sort_commands,
             add_key_commands,         add_expiry_commands,     add_database_commands,
             add_connection_commands,  add_client_commands,     add_config_commands,
             add_info_commands,        add_memory_commands,     add_command_commands,
         }) {
      add(*table);
    }
    return table;
  }();
  return *kTable;
}

}  // namespace pith
