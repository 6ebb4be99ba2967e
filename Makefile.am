AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir) $(CORE_CFLAGS) $(HTTP_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow $(WERROR)
ARFLAGS = cr
CORE_LDADD = libridgeline.a $(CORE_LIBS) -lm

noinst_LIBRARIES = libridgeline.a
libridgeline_a_SOURCES =
nodist_libridgeline_a_SOURCES =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST =
EXTRA_PROGRAMS =

include build-aux/sources.am
include processing/sources.am
libridgeline_a_SOURCES += $(HANDLER_FILES)
include server/sources.am
include capture/sources.am
include trace/sources.am
include tests/unit/sources.am
include tests/fuzz/sources.am

dist_man_MANS = docs/ridgeline.1 docs/ridgeline-pjrt.1

# The tarball holds all that a clone does, so that the scripts, the tests and pip work from it too.
EXTRA_DIST += .clang-format .clang-tidy bench build-aux/inputs.sha256 docs eslint.config.js examples package-lock.json \
	package.json pyproject.toml python requirements-dev.txt requirements-wheel.txt scripts tests tsconfig.json

# A folder is copied whole, with what building and testing have left in it.
dist-hook:
	chmod -R u+w $(distdir)
	rm -rf $(distdir)/python/ridgeline/bin $(distdir)/python/ridgeline/include $(distdir)/python/ridgeline/lib
	rm -rf $(distdir)/tests/unit/samples $(distdir)/python/ridgeline/rows.py $(distdir)/python/ridgeline/_views.pyi
	find $(distdir) \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' -o -name '*.pb-c.[ch]' \
		-o -name '*~' \) -prune -exec rm -rf {} +
