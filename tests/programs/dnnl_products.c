/* Multiplies matrices with oneDNN, which generates its kernels and makes a task of each call. */
#include "truth.h"

#include <oneapi/dnnl/dnnl.h>
#include <stdlib.h>

enum {
    SIZE = 384
};

static void check(dnnl_status_t status) {
    if (status != dnnl_success)
        abort();
}

/* Version 3 made descriptions opaque. */
static dnnl_primitive_t create_product(dnnl_engine_t engine, dnnl_exec_arg_t operands[3]) {
    static float matrices[3][SIZE][SIZE];
    dnnl_primitive_desc_t choice;
    dnnl_memory_desc_t plain;
#if DNNL_VERSION_MAJOR < 3
    const dnnl_memory_desc_t *shape = &plain;
    dnnl_matmul_desc_t operation;
    check(dnnl_memory_desc_init_by_tag(&plain, 2, (dnnl_dims_t){SIZE, SIZE}, dnnl_f32, dnnl_ab));
    check(dnnl_matmul_desc_init(&operation, shape, shape, NULL, shape));
    check(dnnl_primitive_desc_create(&choice, &operation, NULL, engine, NULL));
#else
    check(
        dnnl_memory_desc_create_with_tag(&plain, 2, (dnnl_dims_t){SIZE, SIZE}, dnnl_f32, dnnl_ab));
    const_dnnl_memory_desc_t shape = plain;
    check(dnnl_matmul_primitive_desc_create(&choice, engine, shape, shape, NULL, shape, NULL));
#endif
    for (int i = 0; i < 3; i++)
        check(dnnl_memory_create(&operands[i].memory, shape, engine, matrices[i]));
    dnnl_primitive_t product;
    check(dnnl_primitive_create(&product, choice));
    return product;
}

int main(void) {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    check(dnnl_engine_create(&engine, dnnl_cpu, 0));
    check(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    dnnl_exec_arg_t operands[] = {{DNNL_ARG_SRC}, {DNNL_ARG_WEIGHTS}, {DNNL_ARG_DST}};
    dnnl_primitive_t product = create_product(engine, operands);
    int calls = 0;
    double spent = 0;
    for (; spent < 0.3; calls++)
        TIMED(spent, check(dnnl_primitive_execute(product, stream, 3, operands)));
    truth("calls", calls);
    truth("spent", spent);
}
