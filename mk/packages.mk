# make packages, which demo, lint and test run first unless SETUP=no.

.PHONY: packages

packages:
	@mk/install-packages

# Make brings its makefiles up to date before it starts on any goal, even under -j.
# It does so under -n too, hence the look at its flags.
ifneq ($(filter demo lint test,$(MAKECMDGOALS)),)
ifeq ($(filter no,$(SETUP))$(findstring n,$(firstword -$(MAKEFLAGS))),)
mk/packages.mk: | packages
endif
endif
