# The parts of kerf.h and kerf_tune.h that the package uses.
from libc.stdint cimport int64_t, uint64_t


cdef extern from "kerf.h" nogil:
    ctypedef enum kerf_status:
        KERF_OK
    ctypedef enum kerf_objective:
        KERF_KERNEL_TIME
        KERF_END_TO_END
    ctypedef struct kerf_error:
        kerf_status code
        char message[1020]
    ctypedef struct kerf_db
    ctypedef struct kerf_answer
    ctypedef struct kerf_plan
    ctypedef struct kerf_setting:
        const char *name
        double number
        const char *text
    ctypedef struct kerf_request:
        const char *space
        const kerf_setting *settings
        size_t setting_count
        const char *device
        const char *backend
        kerf_objective objective

    const char *kerf_version()
    kerf_status kerf_open(const char *, kerf_db **, kerf_error *)
    void kerf_close(kerf_db *)
    kerf_status kerf_lookup(kerf_db *, const kerf_request *, kerf_answer **, kerf_error *)
    void kerf_answer_free(kerf_answer *)
    size_t kerf_answer_json(const kerf_answer *, char *, size_t)

    kerf_status kerf_plan_create(kerf_db *, const kerf_request *, kerf_plan **, kerf_error *)
    void kerf_plan_destroy(kerf_plan *)
    const kerf_answer *kerf_plan_answer(const kerf_plan *)
    kerf_status kerf_plan_run(kerf_plan *, void **, size_t, void *, kerf_error *)
    kerf_status kerf_plan_run_host(kerf_plan *, void **, size_t, kerf_error *)
    kerf_status kerf_plan_wait(kerf_plan *, kerf_error *)
    kerf_status kerf_plan_set_scalar(kerf_plan *, const char *, double, kerf_error *)
    kerf_status kerf_plan_set_integer(kerf_plan *, const char *, int64_t, kerf_error *)

    void *kerf_cuda_context()
    int kerf_cuda_is_capturing(void *)
    kerf_status kerf_cuda_find_device(const void *, int *, kerf_error *)
    kerf_status kerf_cuda_read(void *, const void *, size_t, kerf_error *)


cdef extern from "kerf_tune.h" nogil:
    enum:
        KERF_NO_NEW_TRIALS
    ctypedef struct kerf_listener:
        void *context
        void (*note)(void *, const char *) noexcept nogil
        int (*cancelled)(void *) noexcept nogil
    ctypedef struct kerf_array:
        const char *name
        const void *data
        size_t bytes
    ctypedef struct kerf_reference_buffer:
        const char *name
        void *data
        size_t bytes
    ctypedef struct kerf_reference_call:
        const kerf_reference_buffer *buffers
        size_t buffer_count
        const kerf_setting *values
        size_t value_count
    ctypedef struct kerf_problem:
        kerf_request request
        const kerf_array *inputs
        size_t input_count
        const kerf_array *expected
        size_t expected_count
        int (*reference)(void *, const kerf_reference_call *) noexcept nogil
        void *reference_context
    ctypedef struct kerf_progress:
        const char *problem
        size_t trials
        double configurations, best_ms, seconds, budget
    ctypedef struct kerf_tune_options:
        const char *db
        double budget
        int64_t trials
        const char *strategy
        uint64_t seed
        size_t jobs
        double compile_timeout, run_timeout
        int warm_cache
        kerf_listener listener
        void (*progress)(void *, const kerf_progress *) noexcept nogil
    ctypedef struct kerf_trial:
        const size_t *choices
        const char *device
        const char *status
        const char *message
        const double *samples_ms
        size_t sample_count
        const kerf_array *outputs
        size_t output_count
        double compile_ms, verify_ms, timing_ms, configurations
    ctypedef struct kerf_sweep_options:
        kerf_tune_options tuning
        size_t samples
        int (*allows)(void *, const size_t *) noexcept nogil
        const char **output_names
        size_t output_count
        double (*trial)(void *, const kerf_trial *) noexcept nogil

    ctypedef struct kerf_filter:
        const char *db
        const char *space
        const char *device
        const char *backend
        const char *objective
        const kerf_setting *settings
        size_t setting_count
    ctypedef struct kerf_output:
        int (*write)(void *, const char *, size_t) noexcept nogil
        void *context
    ctypedef struct kerf_export_options:
        kerf_filter filter
        const char *format
        int all
        kerf_output output
    ctypedef struct kerf_report_options:
        kerf_filter filter
        kerf_output output
    ctypedef struct kerf_describe_options:
        const char *db
        kerf_request request
    ctypedef struct kerf_source:
        const char **parts
        size_t part_count
        const char **folders "include"
        size_t include_count
        const char *kernel
        const char *backend
    ctypedef struct kerf_draft_options:
        kerf_source source

    void kerf_text_free(char *)
    kerf_status kerf_tune(const kerf_problem *, size_t, const kerf_tune_options *, char **,
                          kerf_error *)
    kerf_status kerf_sweep(const kerf_problem *, const kerf_sweep_options *, char **, kerf_error *)
    kerf_status kerf_devices(const kerf_listener *, char **, kerf_error *)
    kerf_status kerf_export(const kerf_export_options *, kerf_error *)
    kerf_status kerf_report(const kerf_report_options *, kerf_error *)
    kerf_status kerf_describe(const kerf_describe_options *, char **, kerf_error *)
    kerf_status kerf_signature(const kerf_source *, char **, kerf_error *)
    kerf_status kerf_draft(const kerf_draft_options *, char **, char **, kerf_error *)
