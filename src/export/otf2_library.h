/* The OTF2 library, which is optional and is loaded only when an archive is to be written. */
#pragma once

#include "base/error.h"

/* Says what is missing, if anything. */
MUST_USE struct error *otf2_library_load(void);

#ifdef SONDE_OTF2_LIBRARY
#include <otf2/otf2.h>

/* clang-format off */
#define OTF2_LIBRARY_FUNCTIONS(X)                                                                  \
    X(Error_RegisterCallback) X(Error_GetDescription)                                              \
    X(Archive_Open) X(Archive_Close) X(Archive_SetCreator) X(Archive_SetFlushCallbacks)            \
    X(Archive_SetMemoryCallbacks) X(Archive_SetSerialCollectiveCallbacks)                          \
    X(Archive_OpenEvtFiles) X(Archive_CloseEvtFiles)                                               \
    X(Archive_GetEvtWriter) X(Archive_CloseEvtWriter)                                              \
    X(Archive_OpenDefFiles) X(Archive_CloseDefFiles)                                               \
    X(Archive_GetDefWriter) X(Archive_CloseDefWriter) X(Archive_GetGlobalDefWriter)                \
    X(EvtWriter_GetNumberOfEvents) X(EvtWriter_Enter) X(EvtWriter_Leave)                           \
    X(EvtWriter_MpiSend) X(EvtWriter_MpiIsend) X(EvtWriter_MpiIsendComplete)                       \
    X(EvtWriter_MpiRecv) X(EvtWriter_MpiIrecvRequest) X(EvtWriter_MpiIrecv)                        \
    X(EvtWriter_MpiRequestCancelled) X(EvtWriter_MpiCollectiveBegin) X(EvtWriter_MpiCollectiveEnd) \
    X(EvtWriter_NonBlockingCollectiveRequest) X(EvtWriter_NonBlockingCollectiveComplete)           \
    X(GlobalDefWriter_WriteClockProperties) X(GlobalDefWriter_WriteString)                         \
    X(GlobalDefWriter_WriteParadigm) X(GlobalDefWriter_WriteSystemTreeNode)                        \
    X(GlobalDefWriter_WriteSystemTreeNodeDomain) X(GlobalDefWriter_WriteLocationGroup)             \
    X(GlobalDefWriter_WriteLocation) X(GlobalDefWriter_WriteRegion) X(GlobalDefWriter_WriteGroup)  \
    X(GlobalDefWriter_WriteComm) X(GlobalDefWriter_WriteInterComm)
/* clang-format on */

/* `otf2.Archive_Open` is OTF2_Archive_Open, once the library is loaded. */
extern struct otf2_library {
#define OTF2_LIBRARY_MEMBER(name) __typeof__(OTF2_##name) *(name);
    OTF2_LIBRARY_FUNCTIONS(OTF2_LIBRARY_MEMBER)
} otf2;
#endif
