/* The rules of advice on threads. */
#pragma once

#include "analysis/advice.h"

advice_rule threading_advise_on_deadlock, threading_advise_on_contention,
    threading_advise_on_oversubscription, threading_advise_on_preemption,
    threading_advise_on_imbalance, threading_advise_on_serial_time, threading_advise_on_waiting,
    threading_advise_on_runtime;
