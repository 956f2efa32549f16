# make install, install-compat, uninstall and deb.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

TOOL_PAGES = $(TOOL_FILES:%.d=dtracefs-%.8)
COMPAT_LINK = $(DESTDIR)/usr/sbin/dtrace

.PHONY: install install-compat uninstall deb

install: all
	install -D $(BUILD)/bin/dtracefs '$(DESTDIR)$(BINDIR)/dtracefs'
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' docs/dtracefs.1
	umask 022 && mk/tool-man-pages $(BUILD)/bin/dtracefs '$(DESTDIR)$(MANDIR)/man8'
	install -D -m 644 mk/install/completion.bash '$(DESTDIR)$(COMPLETIONDIR)/dtracefs'

# /usr/sbin/dtrace leads to the installed program, if any. /usr/bin/dtrace belongs to SystemTap.
COMPAT_TARGET ?= $(shell test -x '$(DESTDIR)$(BINDIR)/dtracefs' && \
	echo '$(BINDIR)/dtracefs' || echo '$(abspath $(BUILD)/bin/dtracefs)')

install-compat: all | $(filter install,$(MAKECMDGOALS))
	@mk/install/link-dtrace '$(COMPAT_TARGET)' '$(COMPAT_LINK)'

# What install-compat made goes too, if it leads to the installed program.
uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/dtracefs' '$(DESTDIR)$(COMPLETIONDIR)/dtracefs' \
		'$(DESTDIR)$(MANDIR)/man1/dtracefs.1' $(TOOL_PAGES:%='$(DESTDIR)$(MANDIR)/man8/%')
	@if [ "$$(readlink '$(COMPAT_LINK)')" = '$(BINDIR)/dtracefs' ]; then \
		rm -v '$(COMPAT_LINK)'; \
		if echo '!<arch>' | cmp -s - '$(LIBDTRACE)'; then rm -v '$(LIBDTRACE)'; fi; \
	fi

DEB_FOLDER ?= $(BUILD)

deb: all
	@rm -rf '$(DEB_FOLDER)/deb'
	@$(MAKE) -s -o all install PREFIX=/usr DESTDIR='$(DEB_FOLDER)/deb/debian/dtracefs'
	@mk/install/pack-deb '$(DEB_FOLDER)/deb' '$(DEB_FOLDER)'
