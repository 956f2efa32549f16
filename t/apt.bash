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
