// Denoises a rough square through the C interface. See docs/c.md for how to build it.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "scanmend.h"

enum { SIDE = 40, VERTICES = SIDE * SIDE, TRIANGLES = 2 * (SIDE - 1) * (SIDE - 1) };

static float positions[VERTICES][3];
static uint32_t triangles[TRIANGLES][3];

static void make_rough_square(void) {
    size_t count = 0;
    for (uint32_t v = 0; v < VERTICES; v++) {
        positions[v][0] = (float)(v % SIDE);
        positions[v][1] = (float)(v / SIDE);
        positions[v][2] = 0.6f * ((float)rand() / (float)RAND_MAX - 0.5f);
        if (v % SIDE + 1 < SIDE && v / SIDE + 1 < SIDE) {
            const uint32_t quad[6] = {v, v + 1, v + SIDE + 1, v, v + SIDE + 1, v + SIDE};
            for (int k = 0; k < 6; k++, count++) triangles[count / 3][count % 3] = quad[k];
        }
    }
}

static double mean_height(void) {
    double sum = 0;
    for (int v = 0; v < VERTICES; v++) sum += fabs(positions[v][2]);
    return sum / VERTICES;
}

int main(void) {
    if (scanmend_abi_version() != SCANMEND_ABI_VERSION) {
        fputs("the library does not match the header\n", stderr);
        return 1;
    }
    make_rough_square();
    printf("before %f\n", mean_height());

    ScanmendJob *job;
    bool failed = scanmend_job_new("denoise", &job)
        || scanmend_job_set_number(job, "strength", 1.0)
        || scanmend_job_set_array(job, "positions", positions, SCANMEND_FLOAT32, VERTICES, 0)
        || scanmend_job_set_array(job, "triangles", triangles, SCANMEND_UINT32, TRIANGLES, 0)
        || scanmend_job_run(job)
        || scanmend_job_read_output(job, "positions", positions, SCANMEND_FLOAT32, VERTICES, 0);

    char message[256];
    scanmend_job_message(job, message, sizeof message);
    scanmend_job_free(job);
    fprintf(stderr, "%s\n", message);
    printf("after %f\n", mean_height());
    return failed;
}
