#include "server/cli/help.h"

#include <stdio.h>

#include "handlers/routes.h"

static void print_capture_options(void)
{
    puts("Options for capturing, and for the Capture button:\n"
         "      --duration TIME          seconds, or such as 500ms or 1m; 2 by default\n"
         "      --host-tracer-level N    0 off, 1 annotations, 2 costly ops too (the default), 3 all\n"
         "      --device-tracer-level N  0 off, 1 on (the default)\n"
         "      --python-tracer-level N  0 off (the default), 1 every Python call\n"
         "      --no-hlo                 leave out the compiled programs\n"
         "      --tracer-option KEY=VAL  an advanced setting, such as tpu_trace_mode=TRACE_ONLY_XLA\n"
         "      --timeout TIME           give up on a host that is silent this long afterwards; 120 by default\n"
         "      --every TIME             capture again at this interval, such as 10m, until stopped\n"
         "      --keep N                 delete all but the newest N that --every or --keep made of these targets\n"
         "      --continuous ACTION      start, snapshot or stop a recording that goes on between commands\n"
         "      --capture-target TARGET  when serving, a HOST:PORT that the pages may record from\n"
         "      --capture-dir DIR        when serving, where those captures go\n");
}

void help_print(void)
{
    puts("Ridgeline shows where the time goes in profiles from JAX, TensorFlow and PyTorch.\n"
         "\n"
         "Usage:\n"
         "  ridgeline [serve] [PATH...] [OPTION...]       serve the profiles under each PATH (default: .)\n"
         "  ridgeline query VIEW PATH... [key=value...]   print one view as JSON; --help describes the view\n"
         "  ridgeline report PATH... [key=value...]       print a summary, or write one page with --html\n"
         "  ridgeline export PATH... [key=value...]       print events as Chrome trace JSON\n"
         "  ridgeline compare A B... [key=value...]       print runs side by side; A is the baseline\n"
         "  ridgeline index PATH...                       write each host's index and summary in advance\n"
         "  ridgeline capture HOST:PORT... -l DIR         record from running jobs, into one session\n"
         "\n"
         "A PATH is a profile or a folder at any height above one, on disk or at a gs:// or s3:// URL.\n"
         "Except when serving or comparing, all PATHs "
         "form one session.\n"
         "\n"
         "Options:\n"
         "  -l, --logdir DIR         one more PATH; when serving, it need not exist yet\n"
         "      --memory-limit SIZE  such as 512M or 8G; three quarters of the memory by default\n"
         "      --ceilings PATH      a report of microbenchmarks, or a folder of them\n"
         "      --chip NAME          take every accelerator for this one, such as tpu-v6e or h100-sxm\n"
         "      --peak KEY:VALUE     override a ceiling of one device, such as bf16:900T or hbm:3.1T\n"
         "      --source-root FOLDER lets the Source page show the text of files under this folder\n"
         "      --power PATH         a log of power and heat, or a folder of them\n"
         "      --power-zone ZONE    the time zone of logs that state none, such as UTC or -07:00\n"
         "      --power-start SEC    the second on the timeline at which each log begins, whatever its clock\n"
         "      --power-devices LIST the logs' numbers of the job's GPUs, as in CUDA_VISIBLE_DEVICES\n"
         "      --step-marker NAMES  the events or Python functions that begin a step, such as 'train_step|eval_*'\n"
         "      --input-marker NAMES further host events that count as input, written the same way\n"
         "      --index-dir DIR      keep indexes and summaries here, not in $XDG_CACHE_HOME/ridgeline\n"
         "      --no-index           read and write neither: load every host from its file\n"
         "      --html FILE          for report and compare: write one page that opens with no server\n"
         "  -h, --help\n"
         "      --version\n"
         "\n"
         "Options for comparing:\n"
         "      --fail-above LIMIT   exit with 1 if a run is over, say, 5% slower than A, or a file is damaged\n"
         "                           or missing\n"
         "      --format NAME        text (the default), markdown, json or csv\n"
         "      --warmup N           the steps to discard at the start of each run; 10 by default\n"
         "\n"
         "Options for serving:\n"
         "  -p, --port N             8791 by default; 0 picks a free one\n"
         "      --host ADDRESS       127.0.0.1 by default; beyond loopback the URL has a random token\n"
         "      --bind_all           listen on every interface\n"
         "      --token TEXT         require this token\n"
         "      --token-file FILE    require the token on the file's first line, as RIDGELINE_TOKEN does its own\n"
         "      --no-auth            require no token, even beyond loopback\n"
         "      --allow-host NAME    answer to this name too; .example.com takes subdomains and * any\n"
         "      --tls-cert FILE      serve HTTPS with this certificate chain, in PEM form\n"
         "      --tls-key FILE       its private key\n"
         "      --path_prefix PATH   the path under which a proxy shows the server\n"
         "      --access-log FILE    add a line for each request; - is standard error\n"
         "      --max-connections N  512 by default\n"
         "      --request-timeout S  the seconds that a view may take once loaded; 120 by default, 0 for no limit\n"
         "\n"
         "Options for indexing:\n"
         "      --shard I/N          only every Nth host, from host I; I counts from 0\n"
         "      --ray ADDRESS        on this Ray cluster, into an --index-dir that its nodes share\n");
    print_capture_options();
    puts("Views:");
    for (size_t i = 0; i < route_count; i++)
        printf("  %-15s %s\n", routes[i].name, routes[i].summary);
    puts("\nExit status: 0 done, 1 the input or the check failed, 2 wrong usage.");
}
