// A data loader with two workers and a training loop, recorded by the tracing library. The work is only sleep.
//
//     c++ loader.cpp $(pkg-config --cflags --libs ridgeline-trace) -pthread -o loader && ./loader logs && ridgeline
//     logs
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <queue>
#include <string>
#include <thread>

#include <ridgeline-trace.h>

constexpr int steps = 8, batch_size = 4;

static std::mutex mutex;
static std::condition_variable has_item;
static std::queue<uint64_t> items;

static void work(int microseconds)
{
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

static void load(int worker)
{
    ridgeline_trace_name_thread(("worker " + std::to_string(worker)).c_str());
    for (int i = 0; i < steps * batch_size / 2; i++) {
        ridgeline::trace::Region decode(RIDGELINE_TRACE_BEGIN("decode"));
        // With no capture running, the string is not even built.
        RIDGELINE_TRACE_TEXT(decode, "file", ("image-" + std::to_string(2 * i + worker) + ".jpg").c_str());
        work(1500);
        uint64_t item = ridgeline_trace_new_id();
        RIDGELINE_TRACE_PRODUCE(decode, item);
        decode.end();

        std::lock_guard<std::mutex> lock(mutex);
        items.push(item);
        RIDGELINE_TRACE_COUNTER("items queued", static_cast<double>(items.size()));
        has_item.notify_one();
    }
}

static void next_batch()
{
    RIDGELINE_TRACE_SCOPED(batch, RIDGELINE_TRACE_BEGIN("next_batch"));
    std::unique_lock<std::mutex> lock(mutex);
    for (int i = 0; i < batch_size; i++) {
        has_item.wait(lock, [] { return !items.empty(); });
        RIDGELINE_TRACE_CONSUME(batch, items.front());
        items.pop();
        RIDGELINE_TRACE_COUNTER("items queued", static_cast<double>(items.size()));
    }
}

int main(int count, char **words)
{
    ridgeline_trace_capture *capture = ridgeline_trace_start(nullptr);
    if (!capture) {
        std::fprintf(stderr, "%s\n", ridgeline_trace_error());
        return 1;
    }
    std::thread first(load, 0), second(load, 1);
    for (int step = 0; step < steps; step++) {
        RIDGELINE_TRACE_STEP("train", step);
        next_batch();
        RIDGELINE_TRACE_SCOPE("update");
        work(2000);
    }
    first.join();
    second.join();

    const char *path = ridgeline_trace_save(capture, count > 1 ? words[1] : "logs");
    bool is_saved = path != nullptr;
    std::fprintf(is_saved ? stdout : stderr, "%s\n", is_saved ? path : ridgeline_trace_error());
    ridgeline_trace_free(capture);
    return is_saved ? 0 : 1;
}
