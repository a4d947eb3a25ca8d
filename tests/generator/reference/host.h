// What kernels that are compiled as host code ask of hosts/reference_main.c. Both sides include it.
#pragma once

enum { GLOBAL_ID, LOCAL_ID, GROUP_ID, GLOBAL_SIZE, LOCAL_SIZE, ENQUEUED_SIZE, GROUP_COUNT, GLOBAL_OFFSET };
enum { DIMENSIONS, LINEAR_ID, GROUP_ITEMS, SUB_GROUP_SIZE };

// Work-items that wait at an earlier one of these go on first.
enum { MEET_ACTIVE, MEET_SUB_GROUP, MEET_GROUP, MEET_NEVER };

typedef struct {
    unsigned long pixels, pitch;
    int size[3], order, channel, element;
} ImageLayout;

unsigned long reference_size(int which, unsigned dimension);
unsigned reference_number(int which);
// Waits for the others, and leaves them a value.
void reference_meet(int meeting, unsigned long value);
// Of the last meeting, by linear local id.
int reference_came(unsigned item);
unsigned long reference_value(unsigned item);
