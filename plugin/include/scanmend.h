// The C interface of scanmend. See docs/c.md.

#ifndef SCANMEND_H
#define SCANMEND_H

// Generated from plugin/src by plugin/tools/generate.py. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Rises when a change would break a host built against an earlier header.
#define SCANMEND_ABI_VERSION 1

// Element types of the host's arrays.
#define SCANMEND_FLOAT32 1

#define SCANMEND_FLOAT64 2

#define SCANMEND_INT32 3

#define SCANMEND_UINT32 4

#define SCANMEND_INT64 5

// How a call went. After anything but OK, `scanmend_job_message` has the reason.
typedef enum {
  SCANMEND_STATUS_OK = 0,
  // A null pointer, an unknown name, a value out of range, or a call out of order.
  SCANMEND_STATUS_BAD_ARGUMENT = 1,
  // The geometry, or a file's contents, cannot be used.
  SCANMEND_STATUS_BAD_INPUT = 2,
  // A file cannot be read or written.
  SCANMEND_STATUS_FILE_ERROR = 3,
  SCANMEND_STATUS_CANCELLED = 4,
  // The job is running, in another thread or round this callback.
  SCANMEND_STATUS_BUSY = 5,
  // Memory or threads cannot be had.
  SCANMEND_STATUS_NO_RESOURCES = 6,
  // A fault in scanmend.
  SCANMEND_STATUS_INTERNAL_ERROR = 7,
} ScanmendStatus;

// An operation with its settings, its inputs and, after a run, its outputs.
typedef struct ScanmendJob ScanmendJob;

// Gets the share of the work that is done, from 0 to 1, and returns false to cancel. It runs on
// any thread, never on two at once for one job, and must not throw.
typedef bool (*ScanmendProgress)(void *user, double done);

// Red, green, blue and opacity in a byte each, packed row by row from the top. Null is no image.
typedef struct {
  const uint8_t *pixels;
  size_t columns;
  size_t rows;
} ScanmendImage;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `SCANMEND_ABI_VERSION`. Compare it with the header's before any other call.
uint32_t scanmend_abi_version(void);

// Describes the library's version, its operations and their parameters, as JSON.
//
// Like every function that gives text, it writes at most `capacity` bytes of UTF-8, ending in a
// zero byte, and returns the capacity that the whole text needs. `buffer` may be null.
size_t scanmend_describe(char *buffer, size_t capacity);

// Makes a job for the named operation, or for "learn", "teach", "convert", "info" or "compare".
// Unless `job` is null it gets a job even on failure, to read the message from and to free.
ScanmendStatus scanmend_job_new(const char *operation, ScanmendJob **job);

// Makes a job without an operation, for `scanmend_job_run_batch`.
ScanmendJob *scanmend_job_new_batch(void);

// Frees a job that no thread is using. Null is ignored.
void scanmend_job_free(ScanmendJob *job);

// The reason for the job's last failure. After a run that worked, one line on what it found and
// did, then any notes, a line each.
size_t scanmend_job_message(const ScanmendJob *job, char *buffer, size_t capacity);

// Sets a parameter of kind "number", "automatic" or "length", or with 0 or 1 a "flag".
ScanmendStatus scanmend_job_set_number(ScanmendJob *job, const char *name, double value);

// Sets a parameter of kind "numbers".
ScanmendStatus scanmend_job_set_numbers(ScanmendJob *job, const char *name, const double *values, size_t count);

// Sets a parameter of kind "choice" or "name".
ScanmendStatus scanmend_job_set_text(ScanmendJob *job, const char *name, const char *value);

// Sets a parameter of kind "file", and reads the file now. Or names a file for runs to write: an
// operation's "preview", or the "heatmap" of "compare".
ScanmendStatus scanmend_job_set_file(ScanmendJob *job, const char *name, const char *path);

// Sets how many threads a run starts. 0, the default, is one for each core.
ScanmendStatus scanmend_job_set_threads(ScanmendJob *job, uint32_t threads);

// Sets the progress callback, or with null removes it.
ScanmendStatus scanmend_job_set_progress(ScanmendJob *job, ScanmendProgress callback, void *user);

// Copies in an input. `stride` is the distance between rows in bytes, or 0 if they are packed.
//
// - "positions": 3 reals in a row. Without faces they are a point cloud.
// - "triangles": 3 vertex indices, counted from 0.
// - "corners" and "face_sizes": 1 integer each. They give polygons, in place of "triangles".
// - "weights": 1 real from 0 to 1 for each vertex. Null with no rows removes them.
// - "normals": 3 reals for each point of a cloud, which tell its front side. Likewise removed.
// - "corner_normals": 3 reals for each corner of each face. Hard edges are then seams, which
//   operations that merge vertices keep. Null with no rows removes them.
ScanmendStatus scanmend_job_set_array(ScanmendJob *job,
                                      const char *name,
                                      const void *data,
                                      uint32_t element_type,
                                      size_t rows,
                                      size_t stride);

// Copies in an image, row by row from the top. `stride` is as for `scanmend_job_set_array`.
//
// - "depth": reals, in place of all other inputs until "positions" is set again. Zero, NaN and
//   infinity are holes.
// - "grid": for each sample of a range scan, its vertex or -1. Null with no rows removes it.
// - "seams": a row of reals for each corner of each face, such as its UVs and its face's material.
//   Where they differ at a point there is a seam. Null with no rows removes them.
ScanmendStatus scanmend_job_set_image(ScanmendJob *job,
                                      const char *name,
                                      const void *data,
                                      uint32_t element_type,
                                      size_t rows,
                                      size_t columns,
                                      size_t stride);

// Gives a "learn", "teach", "info" or "compare" job a file. With a null `path` it takes the inputs that were set,
// and leaves them empty for the next scan.
ScanmendStatus scanmend_job_add_scan(ScanmendJob *job, const char *path);

// Gives a "teach" job a clean mesh, in the same way. The first belongs to the first scan, and so on.
ScanmendStatus scanmend_job_add_model(ScanmendJob *job, const char *path);

// Runs the operation on the inputs, and returns when it has ended. A job may run many times.
ScanmendStatus scanmend_job_run(ScanmendJob *job);

// Finds the noise of a "denoise" job's mesh or cloud, and keeps it, with the output "noise". Later
// runs only apply it, for as long as nothing but "strength" and "weights" is set.
ScanmendStatus scanmend_job_analyse(ScanmendJob *job);

// Runs the operation from one file to another, as the command does. It ignores the job's inputs
// and leaves its outputs empty. On failure `output` is as it was.
ScanmendStatus scanmend_job_run_file(ScanmendJob *job, const char *input, const char *output);

// Learns from the scans that were added, writes `dictionary`, and unless `atlas` is null draws the
// atoms in that PNG file. With no scans it only draws `dictionary`, or for null the built-in one.
// A "teach" job needs scans and `dictionary`, and draws no atlas.
ScanmendStatus scanmend_job_run_learn(ScanmendJob *job, const char *dictionary, const char *atlas);

// Runs a batch from one folder to another, with the job's threads, progress and cancel. `request`
// is JSON, and so is the job's message afterwards: see docs/batch.md.
ScanmendStatus scanmend_job_run_batch(ScanmendJob *job, const char *input, const char *output, const char *request);

// The share of the current run that is done, from 0 to 1. Any thread may call it at any time.
double scanmend_job_progress(const ScanmendJob *job);

// Stops the current run soon, or if there is none the next. Any thread may call it at any time.
void scanmend_job_cancel(const ScanmendJob *job);

// Counts the rows of an output, such as "positions" (3 reals in a row), "triangles" (3 indices) or
// "source_vertices" (1 index). docs/c.md lists them all.
ScanmendStatus scanmend_job_output_rows(const ScanmendJob *job, const char *name, size_t *rows);

// Copies out an output. `rows` must be what `scanmend_job_output_rows` gives.
ScanmendStatus scanmend_job_read_output(const ScanmendJob *job,
                                        const char *name,
                                        void *data,
                                        uint32_t element_type,
                                        size_t rows,
                                        size_t stride);

// The size of the output "depth" or "grid", whose rows follow one another; 0 if there is none.
ScanmendStatus scanmend_job_output_size(const ScanmendJob *job, size_t *rows, size_t *columns);

// Gives the result its share of values that vary smoothly, such as colours or UVs, and keeps
// their seams. `domain` is "vertices" or "corners". `values` has a packed row of `channels` reals
// for each of the input's, and `result`, of the same type, gets one for each of the result's.
//
// The domains "vertex_normals", "corner_normals" and "face_normals" take 3 channels, and make the
// normals fit the new shape. Hard edges stay hard, and each normal keeps its side and its length.
ScanmendStatus scanmend_job_carry(const ScanmendJob *job,
                                  const char *domain,
                                  const void *values,
                                  uint32_t element_type,
                                  size_t rows,
                                  size_t channels,
                                  void *result,
                                  size_t result_rows);

// Reads a figure of the last run, such as "noise" or "mean_move".
ScanmendStatus scanmend_job_figure(const ScanmendJob *job, const char *name, double *value);

// Gives all figures of the last run, as a JSON object. It is empty if there was none, or while the job runs.
size_t scanmend_job_figures(const ScanmendJob *job, char *buffer, size_t capacity);

// Paints the faces that the run added from the textures round them, in new images.
//
// `uvs` has 2 values for each of the input's `corners`, from an image's lower left. `materials` has
// a number below `material_count`, or -1, for each of its `faces`. `images` has one for each material,
// for each of `map_count` maps in turn: first the colour, then any others, such as roughness.
//
// It sets these outputs, which are empty if nothing borders on an image or the texture repeats:
// - "painted_faces": the triangles that are to use the new images.
// - "painted_uvs": 2 reals for each of their corners.
// - "painted_size": the new images' columns, then their rows.
// - "painted_pixels": 4 integers from 0 to 255 for each pixel, map after map.
ScanmendStatus scanmend_job_paint(ScanmendJob *job,
                                  const double *uvs,
                                  size_t corners,
                                  const int32_t *materials,
                                  size_t faces,
                                  const ScanmendImage *images,
                                  size_t material_count,
                                  size_t map_count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SCANMEND_H */
