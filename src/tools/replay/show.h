// What a recording holds, for a reader or as plain files.
#pragma once

#include "tools/replay/launch.h"

void show_launch(const RecordedLaunch *launch);
void extract_launch(const RecordedLaunch *launch, const char *folder);
