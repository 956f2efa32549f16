#!/usr/bin/env bash
# Sourced by what downloads a Debian package without installing it.

# Fetches package lists into ./apt, since the system's may be stale or absent, and sets $apt to the
# options that use them.
fetch_package_lists() {
	apt=(-o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt"
		-o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)
	mkdir -p apt/lists/partial
	apt-get "${apt[@]}" -qq update
}
