#include "server/http/listener.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_ADDRESSES = 4 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

/* Returns the socket, or a negated errno. */
static int listen_at(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -errno;
    set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    /* Connections inherit this option from the listening socket. */
    set_option(listener, IPPROTO_TCP, TCP_NODELAY, 1);
    if (address->ai_family == AF_INET6)
        set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    int error_number = errno;
    close(listener);
    return -error_number;
}

/* To listen on every interface, IPv6 is tried first, because it accepts IPv4 as well. For a name, IPv4 is tried
 * first, because all clients have it. */
static int listen_at_best(const struct addrinfo *addresses, bool prefers_v6)
{
    int listener = -EADDRNOTAVAIL;
    for (int preferred = 1; preferred >= 0; preferred--)
        for (const struct addrinfo *address = addresses; address; address = address->ai_next)
            if (listener < 0 && listener != -EADDRINUSE &&
                ((address->ai_family == AF_INET6) == prefers_v6) == preferred)
                listener = listen_at(address);
    return listener;
}

static bool is_loopback(const union address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == 127;
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(v6) || (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == 127);
}

static void add_authority(struct pool *pool, struct listener *listener, const char *host)
{
    VEC_PUSH(pool, listener->authorities,
             text_format(pool, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, listener->port));
}

/* Finds the interface of the default route, if Linux reports one. Bridges for containers have addresses too, but
 * teammates cannot reach those. */
static void find_main_interface(char name[IF_NAMESIZE])
{
    FILE *routes = fopen("/proc/net/route", "re");
    char line[256], destination[16];
    bool is_found = false;
    while (routes && !is_found && fgets(line, sizeof line, routes))
        is_found = sscanf(line, "%15s %15s", name, destination) == 2 && text_is(destination, "00000000");
    if (!is_found)
        *name = '\0';
    if (routes)
        fclose(routes);
}

/* Addresses are ranked from 0, the best. RANK_COUNT stands for an address that another machine cannot use. */
enum { RANK_COUNT = 4 };

static int rank_of(const struct ifaddrs *each, const char *main_interface, bool takes_v6)
{
    const union address *address = (const union address *)each->ifa_addr;
    int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
    bool is_usable =
        family == AF_INET || (family == AF_INET6 && takes_v6 && !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr));
    if (!is_usable || !(each->ifa_flags & IFF_RUNNING) || (each->ifa_flags & IFF_LOOPBACK))
        return RANK_COUNT;
    return 2 * !text_is(each->ifa_name, main_interface) + (family == AF_INET6);
}

static void free_interfaces(void *object)
{
    if (*(struct ifaddrs **)object)
        freeifaddrs(*(struct ifaddrs **)object);
}

/* Addresses come before the machine's name, because other machines often cannot resolve that name. */
static void add_own_authorities(struct pool *pool, struct listener *listener, bool takes_v6)
{
    struct ifaddrs **interfaces = pool_defer(pool, sizeof(struct ifaddrs *), free_interfaces);
    char main_interface[IF_NAMESIZE], host[NI_MAXHOST];
    find_main_interface(main_interface);
    if (getifaddrs(interfaces) != 0)
        *interfaces = NULL;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        for (const struct ifaddrs *each = *interfaces; each; each = each->ifa_next)
            if (listener->authorities.count < MOST_ADDRESSES && rank_of(each, main_interface, takes_v6) == rank &&
                getnameinfo(each->ifa_addr, rank % 2 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                            sizeof host, NULL, 0, NI_NUMERICHOST) == 0)
                add_authority(pool, listener, host);
    add_authority(pool, listener, gethostname(host, sizeof host) == 0 ? host : "localhost");
}

static struct listener describe(struct pool *pool, int socket, const char *host)
{
    union address bound = {0};
    socklen_t size = sizeof bound;
    getsockname(socket, &bound.any, &size);
    bool is_v6 = bound.any.sa_family == AF_INET6;
    struct listener listener = {.socket = socket,
                                .port = ntohs(is_v6 ? bound.v6.sin6_port : bound.v4.sin_port),
                                .is_loopback = is_loopback(&bound)};
    if (!host || (is_v6 ? IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr) : bound.v4.sin_addr.s_addr == INADDR_ANY))
        add_own_authorities(pool, &listener, is_v6);
    else
        add_authority(pool, &listener, host);
    return listener;
}

struct listener listener_open(struct pool *pool, const char *host, int port)
{
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *addresses;
    const char *where = host ? host : "every interface";
    int problem = getaddrinfo(host, text_format(pool, "%d", port), &hints, &addresses);
    if (problem)
        fail(ERR_IO, "cannot listen on %s: %s. --host takes a name or an address of this machine, without a port",
             where, gai_strerror(problem));
    int socket = listen_at_best(addresses, !host);
    freeaddrinfo(addresses);
    if (socket == -EADDRINUSE)
        fail(ERR_IO, "port %d is in use on %s. Choose another with --port, or any free one with --port 0", port, where);
    if (socket == -EACCES)
        fail(ERR_IO, "this user may not listen on port %d. Choose one above 1023 with --port", port);
    if (socket == -EADDRNOTAVAIL)
        fail(ERR_IO, "%s is not an address of this machine. --bind_all listens on all that it has", where);
    if (socket < 0)
        fail(ERR_IO, "cannot listen on %s, port %d: %s", where, port, strerror(-socket));
    return describe(pool, socket, host);
}
