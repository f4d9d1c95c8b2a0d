/* A stand-in for NI's libnidaqmx. It has the signatures of NIDAQmx.h and no behaviour of its own: each call
   goes to the function `forward`, which the tests set, with its integers and pointers in one list and its
   doubles in another. */

#include <stdarg.h>
#include <stdint.h>

typedef void *Task;
typedef const char *Text;
typedef int32_t int32;
typedef uint32_t uInt32;
typedef uint32_t bool32;

int32 (*forward)(Text name, const intptr_t *words, const double *reals);
/* Only an attribute that is a string or an array is followed by the size of its buffer. */
int32 (*is_sized)(int32 attribute);

#define W(argument) ((intptr_t)(argument))
#define FORWARD(first_real, second_real, ...) \
    return forward(__func__, (intptr_t[]){__VA_ARGS__}, (double[]){first_real, second_real})

int32 DAQmxCreateTask(Text name, Task *task) { FORWARD(0, 0, W(name), W(task)); }
int32 DAQmxClearTask(Task task) { FORWARD(0, 0, W(task)); }
int32 DAQmxStartTask(Task task) { FORWARD(0, 0, W(task)); }
int32 DAQmxStopTask(Task task) { FORWARD(0, 0, W(task)); }
int32 DAQmxTaskControl(Task task, int32 action) { FORWARD(0, 0, W(task), action); }
int32 DAQmxIsTaskDone(Task task, bool32 *done) { FORWARD(0, 0, W(task), W(done)); }
int32 DAQmxInternalGetLastCreatedChan(char *name, uInt32 size) { FORWARD(0, 0, W(name), size); }
int32 DAQmxGetExtendedErrorInfo(char *text, uInt32 size) { FORWARD(0, 0, W(text), size); }
int32 DAQmxGetErrorString(int32 code, char *text, uInt32 size) { FORWARD(0, 0, code, W(text), size); }

int32 DAQmxCreateAIVoltageChan(Task task, Text channel, Text name, int32 terminal, double least, double most,
                               int32 units, Text scale) {
    FORWARD(least, most, W(task), W(channel), terminal);
}

int32 DAQmxCreateAOVoltageChan(Task task, Text channel, Text name, double least, double most, int32 units,
                               Text scale) {
    FORWARD(least, most, W(task), W(channel));
}

int32 DAQmxCreateDOChan(Task task, Text lines, Text name, int32 grouping) { FORWARD(0, 0, W(task), W(lines)); }

int32 DAQmxCfgSampClkTiming(Task task, Text source, double rate, int32 edge, int32 mode, uint64_t samples) {
    FORWARD(rate, 0, W(task), mode, W(samples));
}

int32 DAQmxReadBinaryI16(Task task, int32 samples, double timeout, bool32 layout, int16_t *counts, uInt32 size,
                         int32 *read, bool32 *reserved) {
    FORWARD(timeout, 0, W(task), samples, W(counts), size, W(read));
}

int32 DAQmxWriteDigitalLines(Task task, int32 samples, bool32 start, double timeout, bool32 layout,
                             const uint8_t *levels, int32 *written, bool32 *reserved) {
    FORWARD(0, 0, W(task), samples, start, W(levels), W(written));
}

int32 DAQmxWriteAnalogF64(Task task, int32 samples, bool32 start, double timeout, bool32 layout,
                          const double *volts, int32 *written, bool32 *reserved) {
    FORWARD(0, 0, W(task), samples, start, layout, W(volts), W(written));
}

#define GET(owner, channel)                                                  \
    va_list rest;                                                            \
    va_start(rest, value);                                                   \
    uInt32 size = is_sized(attribute) ? va_arg(rest, uInt32) : 0;            \
    va_end(rest);                                                            \
    FORWARD(0, 0, W(owner), W(channel), attribute, W(value), size)

int32 DAQmxGetSystemInfoAttribute(int32 attribute, void *value, ...) { GET(0, 0); }
int32 DAQmxGetDeviceAttribute(Text device, int32 attribute, void *value, ...) { GET(device, 0); }
int32 DAQmxGetPhysicalChanAttribute(Text channel, int32 attribute, void *value, ...) { GET(channel, 0); }
int32 DAQmxGetTaskAttribute(Task task, int32 attribute, void *value, ...) { GET(task, 0); }
int32 DAQmxGetTimingAttribute(Task task, int32 attribute, void *value, ...) { GET(task, 0); }
int32 DAQmxGetReadAttribute(Task task, int32 attribute, void *value, ...) { GET(task, 0); }
int32 DAQmxGetWriteAttribute(Task task, int32 attribute, void *value, ...) { GET(task, 0); }
int32 DAQmxGetBufferAttribute(Task task, int32 attribute, void *value, ...) { GET(task, 0); }
int32 DAQmxGetChanAttribute(Task task, Text channel, int32 attribute, void *value, ...) { GET(task, channel); }
