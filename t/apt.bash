#!/usr/bin/env bash
# Sourced by what downloads a Debian package without installing it.

# fetch_package_lists [ARCHITECTURE]: fetches them into ./apt, since the system's may be stale or
# absent, and sets $apt to the options that use them. With an architecture, apt sees a machine of
# that kind on which nothing is installed.
# shellcheck disable=SC2120 # the argument is optional
fetch_package_lists() {
	apt=(-o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt"
		-o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)
	[ $# = 0 ] || apt+=(-o "APT::Architecture=$1" -o "APT::Architectures=$1"
		-o Dir::State::status=/dev/null -o "Dir::State::extended_states=$PWD/apt/states")
	mkdir -p apt/{lists,archives}/partial
	apt-get "${apt[@]}" -qq update
}

# switch_suite SUITE: after fetch_package_lists, leaves apt with only that suite of Debian, from the
# mirror that the machine uses for its own.
switch_suite() {
	local mirror
	# The machine's own suite may lack the architecture, so the mirror is found with its own.
	# shellcheck disable=SC2016,SC2030 # apt's field; the options are for this command alone
	mirror=$(fetch_package_lists && apt-get "${apt[@]}" indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
	if [ -z "$mirror" ]; then
		echo "$0: this machine's apt sources name no Debian mirror" >&2
		return 1
	fi
	mkdir -p apt/sources
	cat > apt/sources/debian.sources <<- END
		Types: deb
		URIs: ${mirror%%$'\n'*}
		Suites: $1
		Components: main
		Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
	END
	apt+=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt/sources")
	apt-get "${apt[@]}" -qq update
}
