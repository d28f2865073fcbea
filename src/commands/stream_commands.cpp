#include "pith/commands/all_commands.h"

namespace pith {

void add_stream_commands(CommandTable& /*table*/) {}

}  // namespace pith
