#include "processing/io/bucket/s3.h"

#include "processing/base/map.h"
#include "processing/base/threads/parallel.h"
#include "processing/io/bucket/aws_credentials.h"
#include "processing/io/bucket/aws_profile.h"
#include "processing/io/bucket/reply_text.h"

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

struct s3_settings {
    struct pool *pool;
    const char *endpoint; /* without a slash at its end; NULL for Amazon's own */
    const char *region;
    struct map regions_by_bucket; /* that servers have named; guarded by `regions_lock` */
};

static pthread_mutex_t regions_lock = PTHREAD_MUTEX_INITIALIZER;

static void *read_settings(struct pool *pool, const void *unused)
{
    (void)unused;
    struct aws_profile profile = aws_profile_read(pool);
    const char *endpoint = environment_get_either("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    endpoint = endpoint ? endpoint : aws_profile_get(pool, &profile, "endpoint_url");
    if (endpoint && !text_starts(endpoint, "http://") && !text_starts(endpoint, "https://"))
        fail(ERR_IO, "the endpoint in AWS_ENDPOINT_URL or in the AWS profile must begin with http:// or https://");
    if (endpoint)
        endpoint = text_copy(pool, (struct str){endpoint, strlen(endpoint) - text_ends_any_case(endpoint, "/")});
    struct s3_settings *settings = NEW(pool, struct s3_settings);
    *settings = (struct s3_settings){.pool = pool, .endpoint = endpoint, .region = aws_profile_region(pool, &profile)};
    return settings;
}

static struct s3_settings *get_settings(void)
{
    static struct lazy settings;
    return lazy_get(&settings, NULL, read_settings, NULL);
}

static const char *region_of(struct s3_settings *settings, const char *bucket)
{
    pthread_mutex_lock(&regions_lock);
    const char *region = map_get_pointer(&settings->regions_by_bucket, hash_text(bucket, 0));
    pthread_mutex_unlock(&regions_lock);
    return region ? region : settings->region;
}

static void note_region(struct s3_settings *settings, const char *bucket, const char *region)
{
    if (text_is(region, region_of(settings, bucket)))
        return;
    char *copy = text_copy(settings->pool, str_of(region));
    guard_lock(&regions_lock);
    map_claim(settings->pool, &settings->regions_by_bucket, hash_text(bucket, 0))->pointer = copy;
    guard_unlock(&regions_lock);
}

static const char *bucket_address(struct pool *pool, const struct s3_settings *settings, const char *bucket,
                                  const char *region)
{
    if (settings->endpoint)
        return text_format(pool, "%s/%s", settings->endpoint, bucket);
    /* Amazon's certificate covers one more label in the host's name, so a bucket with a dot goes in the path. */
    if (bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return text_format(pool, "https://s3.%s.%s/%s", region, aws_domain(region), bucket);
    return text_format(pool, "https://%s.s3.%s.%s", bucket, region, aws_domain(region));
}

/* libcurl before 8.3 signs a query as it is given, so its keys must be in order. */
static void add_list_query(struct buffer *url, const struct bucket_operation *operation)
{
    buffer_add_char(url, '?');
    if (*operation->page_token)
        buffer_add_format(url, "continuation-token=%s&", exchange_encode(url->pool, operation->page_token, false));
    buffer_add_format(url, "%slist-type=2&max-keys=%d&prefix=%s", operation->is_recursive ? "" : "delimiter=%2F&",
                      operation->page_size, exchange_encode(url->pool, operation->prefix, false));
}

static struct exchange_request write_request(struct pool *pool, const struct bucket_operation *operation,
                                             const struct credentials *credentials)
{
    static const char *const methods[] = {[BUCKET_EXAMINE] = "HEAD", [BUCKET_READ] = NULL, [BUCKET_WRITE] = "PUT"};
    struct s3_settings *settings = get_settings();
    const char *region = region_of(settings, operation->url.bucket);
    struct buffer url = {.pool = pool};
    buffer_add_format(&url, "%s/", bucket_address(pool, settings, operation->url.bucket, region));
    if (operation->verb == BUCKET_LIST)
        add_list_query(&url, operation);
    else
        buffer_add_text(&url, exchange_encode(pool, operation->url.key, true));
    struct exchange_request request = {.method = methods[operation->verb],
                                       .url = buffer_text(&url),
                                       .certificates_path = environment_get("AWS_CA_BUNDLE")};
    if (operation->verb == BUCKET_READ && *operation->object->version)
        VEC_PUSH(pool, request.headers, text_format(pool, "If-Match: \"%s\"", operation->object->version));
    if (!credentials->source)
        return request;
    request.signing_scope = text_format(pool, "aws:amz:%s:s3", region);
    request.key_id = credentials->key_id;
    request.secret = credentials->secret;
    VEC_PUSH(pool, request.headers,
             operation->verb == BUCKET_WRITE ? "x-amz-content-sha256: UNSIGNED-PAYLOAD"
                                             : "x-amz-content-sha256: " SHA256_OF_NOTHING);
    if (*credentials->token)
        VEC_PUSH(pool, request.headers, text_format(pool, "x-amz-security-token: %s", credentials->token));
    return request;
}

static enum bucket_verdict judge(struct pool *pool, const struct bucket_operation *operation,
                                 const struct exchange_reply *reply)
{
    static const struct {
        const char *code;
        enum bucket_verdict verdict;
    } codes[] = {
        {"NoSuchBucket", VERDICT_NO_BUCKET},
        {"InvalidBucketName", VERDICT_NO_BUCKET},
        {"ExpiredToken", VERDICT_REJECTED_LOGIN},
        {"InvalidToken", VERDICT_REJECTED_LOGIN},
        {"InvalidTokenId", VERDICT_REJECTED_LOGIN},
        {"TokenRefreshRequired", VERDICT_REJECTED_LOGIN},
        {"InvalidAccessKeyId", VERDICT_REJECTED_LOGIN},
        {"SignatureDoesNotMatch", VERDICT_REJECTED_LOGIN},
        {"RequestTimeTooSkewed", VERDICT_CLOCK_SKEW},
        {"InvalidObjectState", VERDICT_ARCHIVED},
        {"RequestTimeout", VERDICT_TRY_AGAIN},
    };
    const char *code = xml_text(pool, reply->body, "Code");
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (text_is(code, codes[i].code))
            return codes[i].verdict;
    const char *region = exchange_header(pool, reply, "x-amz-bucket-region");
    region = *region ? region : xml_text(pool, reply->body, "Region");
    if ((reply->status == 301 || reply->status == 307 || reply->status == 400) && aws_is_region(region)) {
        note_region(get_settings(), operation->url.bucket, region);
        return VERDICT_MOVED;
    }
    /* The reply to HEAD has no body, and S3 gives this status for a token that has expired. */
    return operation->verb == BUCKET_EXAMINE && reply->status == 400 ? VERDICT_REJECTED_LOGIN : VERDICT_OTHER;
}

static struct bucket_object object_of(struct pool *pool, const char *key, const char *etag, const char *size,
                                      const char *modified)
{
    etag += *etag == '"';
    const char *version = text_copy(pool, (struct str){etag, strcspn(etag, "\"")});
    return (struct bucket_object){key, version, reply_is_token(version) ? reply_number(size) : -1,
                                  reply_time_s(modified)};
}

static const char *read_page(struct pool *pool, struct str body, bucket_objects *objects)
{
    struct str rest = body;
    for (struct str item; (item = xml_next(&rest, "Contents")).data;) {
        VEC_PUSH(pool, *objects,
                 object_of(pool, xml_text(pool, item, "Key"), xml_text(pool, item, "ETag"),
                           xml_text(pool, item, "Size"), xml_text(pool, item, "LastModified")));
        if (VEC_LAST(*objects).size_bytes < 0)
            return NULL;
    }
    rest = body;
    for (struct str item; (item = xml_next(&rest, "CommonPrefixes")).data;)
        VEC_PUSH(pool, *objects, (struct bucket_object){xml_text(pool, item, "Prefix"), "", 0, 0});
    if (!str_find(body, "</ListBucketResult>"))
        return NULL;
    if (!text_is(xml_text(pool, body, "IsTruncated"), "true"))
        return "";
    const char *token = xml_text(pool, body, "NextContinuationToken");
    return *token ? token : NULL;
}

static struct bucket_object read_object(struct pool *pool, const struct exchange_reply *reply)
{
    return object_of(pool, "", exchange_header(pool, reply, "ETag"), exchange_header(pool, reply, "Content-Length"),
                     exchange_header(pool, reply, "Last-Modified"));
}

const struct bucket_service s3_service = {
    .login_advice = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws sso login`",
    .permission_advice = "Reading needs s3:ListBucket and s3:GetObject, and writing s3:PutObject",
    .version_header = "ETag",
    .find_credentials = aws_credentials_find,
    .write_request = write_request,
    .judge = judge,
    .read_page = read_page,
    .read_object = read_object,
};
