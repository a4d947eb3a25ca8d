// Replays a launch in every variant of Weft, each of which must give the bits that one lane on one thread does.
#pragma once

#include "tools/replay/run.h"

// Weft must be the only platform. Returns the answers, each with the settings that it was run "on".
json_t *run_variants(const Isolation *isolation, const Replay *replay);
