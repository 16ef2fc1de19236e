/* The ways in which a program misuses its annotations. They are counted, and never fatal. */
#pragma once

#include "track/recorder.h"

enum annotation_fault {
    FAULT_END_WITHOUT_BEGIN,
    FAULT_NEVER_ENDED,
    FAULT_NULL_NAME,
    FAULT_LONG_NAME,
    FAULT_INVALID_NAME,
    FAULT_EXCESS_MARK,
    FAULT_LOST,
    FAULT_COUNT,
};

/* Writes a fact for each kind that occurred, and one note for all. */
void annotation_faults_store(const uint64_t counts[FAULT_COUNT], struct recorder *recorder);
